import DiskSimulator
import Foundation
import Primitives
import SecureStorage

/// What the store owes its users at one moment, whatever a power cut does to the disk.
package struct Promises: Sendable {
  enum Existence { case undecided, present, beingDestroyed, destroyed }

  var existence: Existence = .undecided
  /// What an undecided store is being restored from. Nil if it is being created empty.
  var backup: Data?
  /// A repair that has not been acknowledged. The store may be refused until it is repeated.
  var unfinishedRepair: RepairPlan?
  /// The store holds one of these. There are several while a commit's outcome is unknown.
  var contents: Set<Contents> = [[:]]
  /// The key file's bytes, unless a change to it is unacknowledged.
  var keyFile: Bytes?
  /// The oldest key generation that the store may be under.
  var generation: Int = 1
  /// Every later save gets a higher revision.
  var lastRevision: UInt64 = 0
  /// The audit log holds at least so many entries of each type.
  var auditCounts: [AuditEventType: Int] = [:]
  var hasAnchor: Bool = false
  /// The `blockStarts` of all that an erasure or a rotation has done away with.
  var gone: Set<Bytes> = []
  /// The first block start of each file that a repair must set aside and never delete.
  var kept: Set<Bytes> = []

  func require(_ found: Contents) throws {
    func summary(_ contents: Contents) -> [String] {
      contents.map { "\($0.key)=\(String(decoding: $0.value.prefix(11), as: UTF8.self))" }.sorted()
    }
    try BrokenPromise.unless(
      contents.contains(found), "The store holds \(summary(found)), not one of \(contents.map(summary)).")
  }
}

// MARK: Where the store is, and how a user gets at it

extension Promises {
  package static let storePath: String = "/data/store"
  static let keysPath: String = "/home/keys"
  /// Apart from the key file, so that the fsyncs of one cannot stand in for those of the other.
  static let statePath: String = "/state"
  static let keyName: String = "store.key"
  static let storeURL: URL = URL(filePath: storePath, directoryHint: .isDirectory)
  static let keyURL: URL = URL(filePath: "\(keysPath)/\(keyName)", directoryHint: .notDirectory)
  private static let stateURL: URL = URL(filePath: statePath, directoryHint: .isDirectory)

  /// A key pair for the simulation's backups alone.
  static let backupRecipient: String = "age1jw2hkhmcpzvqg0pxq8lfkvs5784ge2nffv8wtdxjuzc7w7hqepfs062k0c"
  private static let backupIdentity: String =
    "AGE-SECRET-KEY-1G92KX3XM3N2CVR432JMXHVW9JREHKTS2LZXXQ37TG3DF59K2FX6SUHYG8J"

  static func options(_ options: StoreOptions, on system: any FileSystem) -> StoreOptions {
    var options = options
    options.fileSystem = system
    // No other handle runs beside the caller, so to wait would be to wait for ever.
    options.wait = .zero
    options.stateDirectory = stateURL
    return options
  }

  package static func open(on system: any FileSystem, creating: Bool, _ options: StoreOptions) throws
    -> SecureStore
  {
    try SecureStore.open(
      at: storeURL, keyFile: keyURL, createIfMissing: creating, options: Self.options(options, on: system))
  }

  /// Opens the store, first repeating a creation or a restore that did not finish.
  func openOrMake(on system: any FileSystem, _ options: StoreOptions) throws -> SecureStore {
    do {
      return try Self.open(on: system, creating: existence == .undecided && backup == nil, options)
    } catch  where error.has(.storeNotFound) && existence == .undecided {
      guard let backup else { throw error }
      return try SecureStore.restore(
        from: .data(backup), secret: .identity(Secret(Self.backupIdentity)), to: Self.storeURL,
        keyFile: Self.keyURL, options: Self.options(options, on: system)
      ).store
    }
  }

  /// Carries out `plan`. A record that an interrupted run has dropped already is no failure.
  static func repair(_ plan: RepairPlan, on system: any FileSystem, _ options: StoreOptions) throws {
    do {
      try SecureStore.repair(
        at: storeURL, keyFile: keyURL, plan: plan, options: Self.options(options, on: system))
    } catch  where error.has(.recordNotFound) && !plan.drops.isEmpty {}
  }
}
