import Foundation
import Primitives
import TestSupport

@testable import KeyFile

/// A scratch directory with room for a store and its key file.
struct KeyPlace: Sendable {
  let scratch: Scratch
  let storeID = UUID()
  let warnings = Locked<[StoreError]>([])
  let clock = ManualClock(now: Date(timeIntervalSince1970: 1_700_000_000))
  var name = "keys/store.key"
  var fileSystem: any FileSystem = LinuxFileSystem()
  var wait: Duration = .seconds(120)
  /// Leads to no bus and no TPM, until a test adds its own.
  var environment: [String: String]

  init(reaching services: [String: String] = [:]) throws {
    scratch = try Scratch()
    let nowhere = scratch["nowhere"].path
    environment = [
      "PATH": ProcessInfo.processInfo.environment["PATH"] ?? "/usr/bin",
      "TPM2TOOLS_TCTI": "swtpm:path=\(nowhere)",
      "DBUS_SESSION_BUS_ADDRESS": "unix:path=\(nowhere)", "DBUS_SYSTEM_BUS_ADDRESS": "unix:path=\(nowhere)",
    ].merging(services) { $1 }
  }

  var url: URL { scratch[name] }

  var context: KeyFileContext {
    var context = KeyFileContext(
      path: scratch.url.path + "/" + name, storeDirectory: scratch["store"].path, fileSystem: fileSystem,
      clock: clock, wait: wait, warn: { [warnings] warning in warnings.withLock { $0.append(warning) } })
    context.environment = environment
    return context
  }

  func at(_ name: String) -> KeyPlace {
    var place = self
    place.name = name
    return place
  }

  @discardableResult
  func create(_ slot: NewSlot = .file, masterKey: Secret? = nil) throws -> MasterKeys {
    try MasterKeys.create(context, storeID: storeID, slot: slot, masterKey: masterKey)
  }

  func open(_ credentials: Credentials = Credentials()) throws -> MasterKeys {
    try MasterKeys.open(context, credentials: credentials)
  }

  func open(passphrase: String) throws -> MasterKeys { try open(Credentials(passphrase: Secret(passphrase))) }

  func read() throws -> Bytes { Bytes(try Data(contentsOf: url)) }

  func write(_ bytes: Bytes) throws {
    try Data(bytes).write(to: url)
    chmod(url.path, 0o600)
  }

  func link(_ name: String, to target: String) throws {
    try FileManager.default.createSymbolicLink(atPath: scratch[name].path, withDestinationPath: target)
  }

  func permissions(of name: String) throws -> Int? {
    try FileManager.default.attributesOfItem(atPath: scratch[name].path)[.posixPermissions] as? Int
  }

  /// The failure of `body`; nil if it succeeded, or if it changed any file.
  func refusal(_ body: () throws -> Any) throws -> StoreError? {
    let before = try scratch.contents()
    let error = failure(of: body)
    return try scratch.contents() == before ? error : nil
  }
}

extension NewSlot {
  static func cheap(_ passphrase: String) throws -> NewSlot {
    .passphrase(try Secret(passphrase), cost: .cheapest)
  }
}

extension MasterKeys {
  /// Each key in hexadecimal, by generation.
  var spelled: [UInt32: String] {
    generations.reduce(into: [:]) {
      $0[$1.number] = key(generation: $1.number)?.secret.withUnsafeBytes(\.hex)
    }
  }
}

extension Array where Element == UInt8 {
  /// A key file with its checksum made right again, as someone who alters it on purpose would.
  var resummed: Bytes { dropLast(32) + SHA256.hash(Bytes(dropLast(32))) }
}

/// Runs the calls side by side, on threads of their own.
func race<Value: Sendable>(_ count: Int, _ body: @escaping @Sendable (Int) throws -> Value) -> [Result<
  Value, any Error
>] {
  let results = Locked<[Result<Value, any Error>]>([])
  let group = DispatchGroup()
  for index in 0..<count {
    group.enter()
    Thread.detachNewThread {
      let result = Result { try body(index) }
      results.withLock { $0.append(result) }
      group.leave()
    }
  }
  group.wait()
  return results.withLock { $0 }
}
