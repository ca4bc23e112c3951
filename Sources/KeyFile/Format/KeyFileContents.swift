import FoundationEssentials
import Primitives

/// An opened key file: all that is needed to write its next version.
struct KeyFileContents: Sendable {
  struct Member: Sendable {
    let stored: StoredSlot
    let publicHalf: Bytes

    var slot: Slot { stored.slot }
  }

  let storeID: UUID
  var serial: UInt64
  var members: [Member]
  var generations: Generations

  func sealed() throws -> Secret {
    let plaintext = try generations.encoded()
    let entries: [SealedKeyFile.Entry] = try members.map { member in
      guard let box = BoxKeyPair.seal(plaintext, to: member.publicHalf) else { throw KeyFileDefect.altered }
      return SealedKeyFile.Entry(stored: member.stored, box: box)
    }
    let key = try Self.rosterKey(generations, storeID: storeID)
    return try SealedKeyFile.image(storeID: storeID, serial: serial, entries: entries) { headDigest in
      key.seal(members.flatMap(\.publicHalf), associatedData: headDigest)
    }
  }

  /// The one slot that an id or a kind names.
  func slot(named idOrKind: String, among kind: Slot.Kind? = nil) throws -> Slot {
    let name = idOrKind.lowercased()
    let slots = members.map(\.slot).filter { kind == nil || $0.kind == kind }
    if let slot = slots.first(where: { $0.id == name }) { return slot }
    let matches = slots.filter { $0.kind.name == name }
    guard let slot = matches.first else {
      let known = members.map { "\($0.slot.id) (\($0.slot.kind))" }.joined(separator: ", ")
      throw StoreError(
        .slotNotFound, "The key file has no such \(kind.map { "\($0) " } ?? "")slot.",
        hint: "It has: \(known).")
    }
    guard matches.count == 1 else {
      throw StoreError(
        .invalidArgument, "The key file has \(matches.count) \(slot.kind) slots.",
        hint: "Name one by its id: \(matches.map(\.id).joined(separator: ", ")).")
    }
    return slot
  }

  func removableSlot(named idOrKind: String) throws -> Slot {
    let slot = try slot(named: idOrKind)
    guard members.count > 1 else {
      throw StoreError(
        .lastSlot, "The last slot cannot be removed: nothing could open the store.",
        hint: "Add another first.", remedies: [.addSlot])
    }
    return slot
  }

  private static func rosterKey(_ generations: Generations, storeID: UUID) throws -> SealingKey {
    try generations.newest.key.sealingKey(salt: storeID.bytes, info: "secstore/1/key-file")
  }
}

extension KeyFileContents {
  /// Opens one slot's box. The roster then vouches for every other byte of the file.
  init(opening file: SealedKeyFile, at entry: SealedKeyFile.Entry, with pair: BoxKeyPair) throws {
    guard let plaintext = try pair.open(entry.box) else { throw KeyFileDefect.altered }
    let generations = try Generations(decoding: plaintext)
    let key = try Self.rosterKey(generations, storeID: file.storeID)
    guard let roster = key.open(file.roster, associatedData: file.headDigest) else {
      throw KeyFileDefect.altered
    }
    var reader = ByteReader(roster)
    let members = try file.entries.map {
      Member(stored: $0.stored, publicHalf: try reader.bytes(BoxKeyPair.keyLength))
    }
    self.init(storeID: file.storeID, serial: file.serial, members: members, generations: generations)
  }
}
