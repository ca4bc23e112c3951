import DiskSimulator
import Foundation
import Primitives
import SecureStorage
import TestSupport

typealias Records = [String: Data]

struct BrokenPromise: Error, CustomStringConvertible {
  let description: String

  static func unless(_ isKept: Bool, _ description: @autoclosure () -> String) throws {
    if !isKept { throw BrokenPromise(description: description()) }
  }
}

/// What the store owes its users at one moment, whatever a power cut does to the disk.
struct Promises: Sendable {
  enum Existence { case undecided, present, beingDestroyed, destroyed }

  static let storePath = "/data/store"
  static let keysPath = "/home/keys"
  /// Apart from the key file, so that the syncs of one cannot stand in for those of the other.
  static let statePath = "/state"
  static let keyName = "store.key"

  var existence = Existence.undecided
  /// The store holds one of these. There are several while a commit's outcome is unknown.
  var records: Set<Records> = [[:]]
  /// The key file's bytes, unless a change to it is unacknowledged.
  var keyFile: Bytes?
  /// The oldest key generation that the store may be under.
  var generation = 1
  var hasAnchor = false
  /// The `blockStarts` of all that an erasure or a rotation has done away with.
  var gone: Set<Bytes> = []

  static func open(on system: any FileSystem, creating: Bool, _ options: StoreOptions) throws -> SecureStore {
    var options = options
    options.fileSystem = system
    // Nothing runs beside the caller, so to wait would be to wait for ever.
    options.wait = .zero
    options.stateDirectory = URL(filePath: statePath)
    return try SecureStore.open(
      at: URL(filePath: storePath), keyFile: URL(filePath: "\(keysPath)/\(keyName)"),
      createIfMissing: creating,
      options: options)
  }

  /// Starts the machine from `image`, and throws unless every promise holds.
  func check(_ image: DiskState, tuning: Tuning, writing: Bool) throws {
    try checkFiles(of: image.cache)
    guard existence == .undecided || existence == .present else { return }
    let disk = SimulatedDisk(image)
    let warnings = Locked<[StoreError]>([])
    var options = StoreOptions { warning in warnings.withLock { $0.append(warning) } }
    options.tuning = tuning
    let store = try Self.open(on: disk.startProcess(), creating: existence == .undecided, options)
    try require(store.allRecords())
    try BrokenPromise.unless(try store.status().keyGeneration >= generation, "A rotation was undone.")
    if writing { try store.save(1, forKey: "after the crash") }
    let verification = try store.verify()
    try store.close()
    try BrokenPromise.unless(verification.isSound, "verify finds \(verification.problems)")
    try BrokenPromise.unless(warnings.withLock(\.isEmpty), "The store warns: \(warnings.withLock { $0 })")
    // Closing may have changed what is live, and then only a second look can tell.
    if !Self.holdsOnlyLiveFiles(disk, verification) {
      options.isReadOnly = true
      let again = try Self.open(on: disk.startProcess(), creating: false, options).verify()
      try BrokenPromise.unless(
        again.isSound && Self.holdsOnlyLiveFiles(disk, again), "The closed store holds orphans: \(again)")
    }
  }

  func require(_ found: Records) throws {
    func summary(_ records: Records) -> [String] {
      records.map { "\($0.key)=\(String(decoding: $0.value.prefix(8), as: UTF8.self))" }.sorted()
    }
    try BrokenPromise.unless(
      records.contains(found), "The store holds \(summary(found)), not one of \(records.map(summary)).")
  }

  private func checkFiles(of tree: FileTree) throws {
    let keys = tree.files(below: Self.keysPath)
    try BrokenPromise.unless(keyFile == nil || keys[Self.keyName] == keyFile, "The key file lost a change.")
    try BrokenPromise.unless(
      existence != .destroyed || keys[Self.keyName] == nil, "The destroyed key is back.")
    let state = tree.files(below: Self.statePath)
    try BrokenPromise.unless(
      !hasAnchor || state.keys.contains { $0.hasSuffix(".anchor") }, "The anchor is lost.")
    guard !gone.isEmpty else { return }
    for (name, content) in tree.files(below: Self.storePath) {
      try BrokenPromise.unless(gone.isDisjoint(with: content.blockStarts), "Erased data is back in \(name).")
    }
  }

  private static func holdsOnlyLiveFiles(_ disk: SimulatedDisk, _ verification: Verification) -> Bool {
    let names = disk.state.cache.files(below: storePath).keys
    let others = names.filter { !$0.hasSuffix(".enc") && !$0.hasSuffix(".page") }
    return verification.strays.isEmpty && names.count { $0.hasSuffix(".enc") } == verification.checked
      && others.sorted() == ["catalog/head", "catalog/journal", "catalog/lock", "store.json"]
  }
}

extension Bytes {
  /// The first bytes of each whole block, which tell sealed blocks apart. Blank blocks are left out.
  var blockStarts: [Bytes] {
    let blank = Bytes(repeating: 0, count: 24)
    return stride(from: 0, through: count - 4096, by: 4096).map { Bytes(self[$0..<$0 + 24]) }.filter {
      $0 != blank
    }
  }
}

extension RecordStore {
  func allRecords() throws -> Records {
    try snapshot { snapshot in
      try snapshot.keys().reduce(into: [:]) { $0[$1] = try snapshot.loadJSON(forKey: $1) }
    }
  }
}
