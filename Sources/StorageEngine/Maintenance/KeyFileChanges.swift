import KeyFile
import Primitives

/// Changes the key file in step with the store, which remembers the file's serial.
struct KeyFileChanges {
  private let transaction: WriteTransaction
  private var handle: Handle { transaction.handle }

  init(_ transaction: WriteTransaction) { self.transaction = transaction }

  /// The key file as it is now. One that is older than the store remembers may hold a removed slot.
  func currentKeys() throws -> MasterKeys {
    let masterKeys = handle.keys.masterKeys
    try masterKeys.reload()
    guard masterKeys.serial >= transaction.totals.keySerial else { throw StoreError.keyFileOutdated }
    return masterKeys
  }

  func change<Result>(_ change: (MasterKeys) throws -> Result) throws -> Result {
    let masterKeys = try currentKeys()
    try masterKeys.requireWritable()
    // The key file changes only if the store can take the entry that tells of it.
    try handle.withJournal { try $0.writing { _ in } }
    let result = try change(masterKeys)
    transaction.totals.keySerial = masterKeys.serial
    return result
  }

  func forgetRetiredKeys() throws -> [UInt32] {
    let totals = transaction.totals
    try handle.keys.masterKeys.reload()
    let retired = handle.keys.masterKeys.generations.map(\.number).filter { $0 < totals.generation }
    // Release 1 could rebuild a catalog whose totals overlook the key that a secret needs.
    let needed = try handle.configuration.layers.secrets.compactMap {
      try $0.generation(in: transaction, kinds: handle.kinds)
    }
    guard !totals.isRotating, !needed.contains(where: retired.contains) else {
      throw StoreError(
        .keyInUse, "A rotation is unfinished, so the old key is still needed.",
        hint: "Rotate the key first.", remedies: [.rotate])
    }
    guard !retired.isEmpty else { return [] }
    try handle.anchor.requireNoCopy(needingGenerationBelow: totals.generation)
    try change { try $0.forget(generations: Set(retired)) }
    handle.keys.wipeDerivedKeys()
    return retired
  }
}
