import EngineTestSupport
import Foundation
import Primitives
import StorageEngine
import TestSupport

/// A place for a database with no layer above it but what a test gives.
struct EnginePlace {
  static let notes = Keyspace(9)
  static let secret = SealedSecret(at: Address(notes, key: "secret"), purpose: "test/secret")

  let scratch: Scratch
  var configuration: Configuration

  init(observers: [any WriteObserver] = []) throws {
    scratch = try Scratch()
    let layers = Layers(
      kinds: EntityKinds(adding: [Self.notes: "note"]), observers: observers, secrets: [Self.secret]
    ) { Event(name: "\($0)") }
    configuration = Configuration(
      storePath: scratch["store"].path, keyFilePath: scratch["keys/key"].path, layers: layers)
    configuration.tuning = .tiny
  }

  func open() throws -> Database {
    guard !configuration.holdsStore else { return try Database.open(configuration) }
    return try Database.create(configuration, slot: .file, masterKey: nil, from: StorePosition()) {
      try $0.log(Event(name: "created"))
    }
  }

  @discardableResult
  func use<Result>(_ body: (Database) throws -> Result) throws -> Result {
    let database = try open()
    defer { database.close() }
    return try body(database)
  }

  func rebuild() throws {
    let repair = try Repair(configuration, rebuildsCatalog: true, acceptsRollback: false)
    defer { repair.database.close() }
    try repair.commit(dropping: []) { transaction, _ in try transaction.log(Event(name: "repaired")) }
  }

  func flip(_ name: String, at offset: Int = 100) throws {
    let file = try FileHandle(forUpdating: scratch["store/\(name)"])
    defer { try? file.close() }
    let byte = try Data(contentsOf: scratch["store/\(name)"])[offset]
    try file.seek(toOffset: UInt64(offset))
    try file.write(contentsOf: [byte ^ 1])
  }
}

struct Event: LoggedEvent {
  let name: String

  func entries(defaultActor: String?, deviceID: UUID) -> [Bytes] { [Bytes(#""name":"\#(name)"}"#.utf8)] }
}

extension Database {
  func close() { close(until: Deadline(after: .seconds(30)), refusing: .storeLocked) }

  func put(_ key: String, _ number: Int) throws { try write { try $0.put(key, number) } }

  func numbers() throws -> [String: Int] {
    let reader = try beginRead()
    let pairs = try reader.catalog.entities(of: .record).take().map {
      ($0.address.key, Int(String(decoding: try reader.document(of: $0), as: UTF8.self)) ?? -1)
    }
    return Dictionary(uniqueKeysWithValues: pairs)
  }

  func verify() throws -> Findings { try verify(beginRead(), progress: nil) }
}

extension WriteTransaction {
  func put(_ key: String, _ number: Int) throws {
    try write(Bytes("\(number)".utf8), to: Address(.record, key: key))
  }
}

extension Findings {
  var isClean: Bool { damagedEntities.isEmpty && catalogDamage.isEmpty && strays.isEmpty }
}
