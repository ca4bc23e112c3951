import FoundationEssentials
import KeyFile
import Primitives

/// The engine's only way to a key. It derives each one once, keeps a bounded number, and drops them
/// all in `wipe`.
final class KeyCache: Sendable {
  private static let capacity: Int = 1024

  enum Purpose: String {
    case record = "secstore/1/record"
    case journal = "secstore/1/journal"
    case anchor = "secstore/1/anchor"
  }

  private struct Name: Hashable {
    let purpose: Purpose
    let generation: UInt32
    let salt: Bytes

    /// One word, since every read looks a key up. The end of a salt is as good as random.
    func hash(into hasher: inout Hasher) {
      hasher.combine(salt.suffix(8).reduce(UInt64(generation)) { $0 &* 31 &+ UInt64($1) })
    }
  }

  let masterKeys: MasterKeys
  /// Nil once wiped.
  private let derived: Locked<[Name: SealingKey]?> = Locked([:])

  init(_ masterKeys: MasterKeys) { self.masterKeys = masterKeys }

  var derivedKeyCount: Int? { derived.withLock { $0?.count } }

  func master(_ generation: UInt32) throws -> MasterKey {
    if let key = masterKeys.key(generation: generation) { return key }
    guard derived.withLock({ $0 != nil }) else { throw StoreError.storeLocked }
    // Another process may have rotated since the key file was read.
    try masterKeys.reload()
    if let key = masterKeys.key(generation: generation) { return key }
    guard masterKeys.generations.contains(where: { $0.number > generation }) else {
      throw StoreError(
        .keyOutdated, "The key file is older than the store: it lacks key generation \(generation).",
        hint: "Use the key file as it was after the last rotation.")
    }
    throw StoreError(
      .keyMissing, "This data needs key generation \(generation), which the key file has forgotten.",
      hint: "Use the current store, or a copy of the key file from before its retired keys were forgotten.")
  }

  func key(_ purpose: Purpose, salt: Bytes, generation: UInt32) throws -> SealingKey {
    let name = Name(purpose: purpose, generation: generation, salt: salt)
    if let key = derived.withLock({ $0?[name] }) { return key }
    let key = try master(generation).sealingKey(salt: salt, info: purpose.rawValue)
    derived.withLock { keys in
      if keys?.count == Self.capacity { keys = [:] }
      keys?[name] = key
    }
    return key
  }

  func wipeKeys(of owner: UUID) {
    derived.withLock { $0 = $0?.filter { $0.key.salt != owner.bytes } }
  }

  func wipeDerivedKeys() { derived.withLock { $0?.removeAll() } }

  func wipe() {
    derived.withLock { $0 = nil }
    masterKeys.wipe()
  }
}
