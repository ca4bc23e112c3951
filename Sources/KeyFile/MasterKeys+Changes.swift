import Glibc
import Primitives

extension MasterKeys {
  /// Adds a random master key. On return it has been opened from the disk, and fsynced.
  package func addGeneration() throws -> UInt32 {
    try change { file in
      guard file.canOpenASlot else { throw StoreError.slotGone }
      try file.contents.generations.add(.random(), at: context.now)
      return file.contents.generations.newest.generation.number
    }
  }

  /// Drops retired keys. Numbers that the file does not hold are passed over.
  package func forget(generations numbers: Set<UInt32>) throws {
    try change { try $0.contents.generations.forget(numbers) }
  }

  package func addSlot(_ new: NewSlot) throws -> Slot { try put(new, replacing: nil) }

  /// The slot that `removeSlot` would take away, so that a person can be asked about it first.
  package func removableSlot(named idOrKind: String) throws -> Slot {
    try reload()
    return try heldFile().contents.removableSlot(named: idOrKind)
  }

  /// `retiringKey` adds a generation in the same change, which marks the newest key as known to the slot.
  package func removeSlot(_ idOrKind: String, retiringKey: Bool = false) throws -> Slot {
    try requireAnotherWayIn(than: idOrKind)
    let removed = try change { file in
      let slot = try file.contents.removableSlot(named: idOrKind)
      file.contents.members.removeAll { $0.slot.id == slot.id }
      if retiringKey { try file.contents.generations.add(.random(), at: context.now) }
      return slot
    }
    context.discard(removed, storeID: storeID)
    return removed
  }

  /// The slot that `changePassphrase` would replace. Without a name, it is the one that was opened, or else
  /// the only one.
  package func passphraseSlot(named idOrKind: String?) throws -> Slot {
    try reload()
    let file = try heldFile()
    let held = file.contents.members.map(\.slot).filter { $0.kind == .passphrase && file.pairs[$0.id] != nil }
    let name = idOrKind ?? (held.count == 1 ? held[0].id : Slot.Kind.passphrase.name)
    return try file.contents.slot(named: name, among: .passphrase)
  }

  /// Replaces a passphrase slot by one with a new key pair and id. `retiringKey` is as for removing a slot.
  package func changePassphrase(
    to passphrase: Secret, slot: String?, cost: Argon2 = .standard, retiringKey: Bool = false
  ) throws -> Slot {
    let old = try passphraseSlot(named: slot)
    var new = NewSlot.passphrase(passphrase, cost: cost)
    if old.requiresPresence { new = new.requiringPresence(presence) }
    return try put(new, replacing: old, retiringKey: retiringKey)
  }

  /// Throws what a change would, if the file cannot be written.
  package func requireWritable() throws {
    _ = try context.wordingDefects { try KeyFileOnDisk(context).openForChange() }
  }

  /// Removes the key file, durably, and wipes the keys.
  package func destroy() throws {
    try whileLocked { _, place in try place.remove(storeID: storeID) }
    wipe()
    for slot in slots { context.discard(slot, storeID: storeID) }
  }

  /// Makes durable a change whose writer was killed between its rename and its fsync.
  package func fsyncDirectory() throws {
    let directory = try KeyFileOnDisk(context).directory
    // A read-only secret's directory may allow no fsync, and then holds no change of ours.
    guard directory.isReadable else { return }
    do { try directory.fsync("key file recovery") } catch
      where error.isErrno(EINVAL, EROFS)
    {}
  }

  /// A keyring may have lost its item, or a TPM been cleared, unnoticed while another slot did the opening.
  private func requireAnotherWayIn(than idOrKind: String) throws {
    try reload()
    let file = try heldFile()
    let leaving = try file.contents.slot(named: idOrKind)
    let others = file.contents.members.map(\.stored).filter { $0.slot.id != leaving.id }
    guard others.allSatisfy({ file.pairs[$0.slot.id] == nil }) else { return }
    let access = SlotAccess(storeID: storeID, credentials: Credentials(), context: context)
    try context.wordingDefects { try access.requireOneUsable(among: others) }
  }

  /// The slot is made before the lock is taken, since that may wait for a person or a device.
  private func put(_ new: NewSlot, replacing old: Slot?, retiringKey: Bool = false) throws -> Slot {
    _ = try heldFile()
    try requireWritable()
    let (member, pair) = try new.make(storeID: storeID, context: context)
    var isInstalled = false
    // After a failed fsync the slot is in the file all the same, and what protects it must stay.
    defer { if !isInstalled { context.discard(member.slot, storeID: storeID) } }
    return try change(onInstall: { isInstalled = true }) { file in
      if let old {
        _ = try file.contents.slot(named: old.id)
        file.contents.members.removeAll { $0.slot.id == old.id }
        if retiringKey { try file.contents.generations.add(.random(), at: context.now) }
      }
      guard file.contents.members.count < SealedKeyFile.maximumSlots else {
        throw StoreError(
          .limitExceeded, "A key file holds at most 16 slots.",
          hint: "Remove one first.", remedies: [.removeSlot])
      }
      file.contents.members.append(member)
      file.pairs[member.slot.id] = pair
      return member.slot
    }
  }
}
