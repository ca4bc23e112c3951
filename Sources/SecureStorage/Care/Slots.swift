import Foundation

extension SecureStore {
  /// The ways in which the key file can be opened.
  public func slots() throws -> [Slot] {
    let masterKeys = try engine().keys.masterKeys
    try masterKeys.reload()
    return masterKeys.slots
  }

  /// Adds a way to open the key file. It is proved to open before it counts.
  @discardableResult
  public func addSlot(_ slot: NewSlot) throws -> Slot {
    try changeSlot(.slotAdded) { keys, _ in try keys.addSlot(slot) }
  }

  /// Removes a slot, named by its id or, if it is the only one of its kind, by that. The last one stays.
  /// Whoever held it may have kept the current key, so rotate afterwards.
  @discardableResult
  public func removeSlot(_ name: String) throws -> Slot {
    try changeSlot(.slotRemoved) { try $0.removeSlot(name, retiringKey: $1) }
  }

  package func removableSlot(named name: String) throws -> Slot {
    try engine().keys.masterKeys.removableSlot(named: name)
  }

  package func passphraseSlot(named name: String?) throws -> Slot {
    try engine().keys.masterKeys.passphraseSlot(named: name)
  }

  /// Replaces a passphrase slot: the one named, or else the one that opened the store, or the only one.
  @discardableResult
  public func changePassphrase(to passphrase: Secret, slot name: String? = nil) throws -> Slot {
    try changeSlot(.passphraseChanged) {
      try $0.changePassphrase(to: passphrase, slot: name, retiringKey: $1)
    }
  }

  /// Removes from the key file the keys that rotation retired, and returns their generations. Older
  /// copies of the store's directory can then never be read. Backups are not affected.
  ///
  /// Throws ``StoreError/Code/keyInUse`` during a rotation, or if an anchored copy still needs one.
  @discardableResult
  public func forgetRetiredKeys() throws -> [Int] {
    try transactOnKeyFile { workspace in
      let (engine, totals) = (workspace.engine, workspace.totals)
      guard !totals.isRotating else {
        throw StoreError(
          .keyInUse, "A rotation is unfinished, so the old key is still needed.",
          hint: "Run `secstore rotate` first.")
      }
      try engine.keys.masterKeys.reload()
      let retired = engine.keys.masterKeys.generations.map(\.number).filter { $0 < totals.generation }
      guard !retired.isEmpty else { return [] }
      try engine.anchor.requireNoCopy(needingGenerationBelow: totals.generation)
      try workspace.changeKeyFile { try $0.forget(generations: Set(retired)) }
      engine.keys.wipeDerivedKeys()
      try workspace.log(
        AuditEvent(.keysForgotten, details: ["generations": retired.map(String.init).joined(separator: ",")]))
      return retired.map(Int.init)
    }
  }

  /// A slot that goes during a rotation knows that rotation's key, so the next call must make another.
  private func changeSlot(_ type: AuditEventType, _ change: (MasterKeys, _ isRotating: Bool) throws -> Slot)
    throws -> Slot
  {
    try transactOnKeyFile { workspace in
      let isRotating = workspace.totals.isRotating
      let slot = try workspace.changeKeyFile { try change($0, isRotating) }
      try workspace.log(AuditEvent(type, details: ["slot": slot.id, "kind": slot.kind.name]))
      return slot
    }
  }

  /// A failed commit does not undo a change to the key file, and whoever set a new passphrase must know that.
  private func transactOnKeyFile<Result>(_ body: (Workspace) throws -> Result) throws -> Result {
    var hasChanged = false
    do {
      return try engine().transact { workspace in
        defer { hasChanged = workspace.totals.keySerial != workspace.view.ledger.totals.keySerial }
        return try body(workspace)
      }
    } catch let error as StoreError where hasChanged {
      throw StoreError(
        error.code,
        "The key file was changed as asked, but the audit log may lack the entry. \(error.message)",
        hint: "Do not repeat the change; `secstore key ls` shows it.", systemCode: error.systemCode)
    }
  }
}

extension Workspace {
  /// The key file as it is now. One that is older than the store remembers may hold a removed slot.
  func currentKeys() throws -> MasterKeys {
    let masterKeys = engine.keys.masterKeys
    try masterKeys.reload()
    guard masterKeys.serial >= totals.keySerial else { throw StoreError.keyFileOutdated }
    return masterKeys
  }

  /// Changes the key file, and has the store remember its new serial.
  func changeKeyFile<Result>(_ change: (MasterKeys) throws -> Result) throws -> Result {
    let masterKeys = try currentKeys()
    try masterKeys.requireWritable()
    // The key file changes only if the store can take the entry that tells of it.
    try engine.withJournal { try $0.writing { _ in } }
    let result = try change(masterKeys)
    totals.keySerial = masterKeys.serial
    return result
  }
}
