extension SecureStore {
  /// By slot id. They are in the store, since the key file's format has no room for them.
  private static let slotLabels: Setting<[String: String]> = Setting("slot labels")

  /// The ways in which the key file can be opened.
  public func slots() throws -> [Slot] {
    let database = try opened().database
    try database.masterKeys.reload()
    var labels: [String: String] = [:]
    // The slots are what one looks at when things have gone wrong.
    database.warnIfFails("The slots' labels are not shown.") {
      labels = try database.read(Self.slotLabels.load) ?? [:]
    }
    return database.masterKeys.slots.map { slot in
      var slot = slot
      slot.label = labels[slot.id]
      return slot
    }
  }

  /// Adds a way to open the key file. It is proved to open before it counts.
  @discardableResult
  public func addSlot(_ slot: NewSlot) throws -> Slot {
    try changeSlot(.slotAdded) { keys, _ in try keys.addSlot(slot) }
  }

  /// Adds a way to open the key file, with a label that `slots()` gives back.
  @discardableResult
  public func addSlot(_ slot: NewSlot, label: String?) throws -> Slot {
    let label = try label.map(Label.checked)
    return try changeSlot(.slotAdded, label: label) { keys, _ in try keys.addSlot(slot) }
  }

  /// Adds a slot that a new random code opens, and returns the code, which is stored nowhere. Give it as the
  /// passphrase: case, spaces, dashes and look-alike characters do not matter.
  ///
  /// ```swift
  /// let code = try store.addRecoverySlot(label: "Office safe").code
  /// ```
  public func addRecoverySlot(label: String? = nil) throws -> (slot: Slot, code: Secret) {
    let code = try RecoveryCode.random()
    return (try addSlot(.recovery(code: code), label: label), code)
  }

  /// Removes a slot, named by its id or, if it is the only one of its kind, by that. The last one stays.
  /// Whoever held it may have kept the current key, so rotate afterwards.
  @discardableResult
  public func removeSlot(_ name: String) throws -> Slot {
    try changeSlot(.slotRemoved) { try $0.removeSlot(name, retiringKey: $1) }
  }

  package func removableSlot(named name: String) throws -> Slot {
    try opened().database.masterKeys.removableSlot(named: name)
  }

  package func passphraseSlot(named name: String?) throws -> Slot {
    try opened().database.masterKeys.passphraseSlot(named: name)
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
    try transactOnKeyFile { transaction in
      let retired = try transaction.forgetRetiredKeys()
      guard !retired.isEmpty else { return [] }
      try transaction.log(
        AuditEvent(.keysForgotten, details: ["generations": retired.map(String.init).joined(separator: ",")]))
      return retired.map(Int.init)
    }
  }

  /// A slot that goes during a rotation knows that rotation's key, so the next call must make another.
  private func changeSlot(
    _ type: AuditEventType, label: String? = nil, _ change: (MasterKeys, _ isRotating: Bool) throws -> Slot
  )
    throws -> Slot
  {
    try transactOnKeyFile { transaction in
      let isRotating = transaction.totals.isRotating
      let before = try Self.slotLabels.load(from: transaction) ?? [:]
      let earlier = transaction.database.masterKeys.slots.map(\.id)
      var slot = try transaction.changeKeyFile { try change($0, isRotating) }
      let ids = transaction.database.masterKeys.slots.map(\.id)
      // A new passphrase gives its slot a new id.
      slot.label =
        label ?? (type == .slotAdded ? nil : earlier.first { !ids.contains($0) }.flatMap { before[$0] })
      var labels = before
      labels[slot.id] = slot.label
      labels = labels.filter { ids.contains($0.key) }
      if labels != before { try Self.slotLabels.save(labels, in: transaction) }
      try transaction.log(AuditEvent(type, details: ["slot": slot.id, "kind": slot.kind.name]))
      return slot
    }
  }

  /// A failed commit does not undo a change to the key file, and whoever set a new passphrase must know that.
  private func transactOnKeyFile<Result>(_ body: (WriteTransaction) throws -> Result) throws -> Result {
    var hasChanged = false
    do {
      return try opened().database.write { transaction in
        defer { hasChanged = transaction.totals.keySerial != transaction.base.totals.keySerial }
        return try body(transaction)
      }
    } catch let error as StoreError where hasChanged {
      throw StoreError(
        error.code,
        "The key file was changed as asked, but the audit log may lack the entry. \(error.message)",
        hint: "Do not repeat the change: the key file has it.", remedies: [.listSlots],
        systemCode: error.systemCode)
    }
  }
}
