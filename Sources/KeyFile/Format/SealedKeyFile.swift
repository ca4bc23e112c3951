import FoundationEssentials
import Primitives

/// A key file as it lies on disk: parsed, but not opened. `docs/formats/key-file.md` gives the layout.
///
/// A `file` slot's private half stands in the file unencrypted, so the file's bytes are only ever held
/// as a `Secret`.
package struct SealedKeyFile: Sendable {
  struct Entry: Sendable {
    let stored: StoredSlot
    /// The generations, sealed to this slot.
    let box: Bytes
  }

  package static let maximumSize: Int = 1 << 20
  static let maximumSlots: Int = 16

  private static let magic: Bytes = Bytes("secstore-key".utf8)
  private static let version: UInt16 = 1

  package let storeID: UUID
  package let serial: UInt64
  let entries: [Entry]
  /// The slots' public halves, sealed under the newest master key and bound to `headDigest`.
  let roster: Bytes
  /// The digest of everything before the roster.
  let headDigest: Bytes
  /// Differs for each version of a file, so it also tells whether the file has changed.
  let checksum: Bytes

  /// Pure, and linear in the size. Whatever is wrong with the bytes is thrown as a `KeyFileDefect`.
  package init(parsing image: Secret) throws {
    guard image.count <= Self.maximumSize, image.withUnsafeBytes({ $0.starts(with: Self.magic) }) else {
      throw KeyFileDefect.notAKeyFile
    }
    // The checksum comes first, so that damage is never taken for a later format or a wrong passphrase.
    let checksum = image.digest(ofFirst: image.count - SHA256.length)
    guard image.withUnsafeBytes({ $0.suffix(SHA256.length).elementsEqual(checksum) }) else {
      throw KeyFileDefect.altered
    }
    self.checksum = checksum

    var reader = SecretReader(image, leavingLast: SHA256.length)
    _ = try reader.bytes(Self.magic.count)
    guard try reader.integer(UInt16.self) == Self.version else { throw KeyFileDefect.laterFormat }
    guard let storeID = UUID(bytes: try reader.bytes(16)) else { throw KeyFileDefect.altered }
    self.storeID = storeID
    serial = try reader.integer()
    let count = Int(try reader.integer(UInt8.self))
    guard (1...Self.maximumSlots).contains(count) else { throw KeyFileDefect.altered }
    entries = try (0..<count).map { _ in
      Entry(stored: try StoredSlot(from: &reader), box: try reader.bytes(reader.length()))
    }
    headDigest = image.digest(ofFirst: reader.offset)
    roster = try reader.bytes(count * BoxKeyPair.keyLength + SealingKey.overhead)
    guard reader.isAtEnd, Set(entries.map(\.stored.slot.id)).count == count else {
      throw KeyFileDefect.altered
    }
  }

  /// The bytes of a file. `sealRoster` is given the digest that the roster must be bound to.
  static func image(storeID: UUID, serial: UInt64, entries: [Entry], sealRoster: (Bytes) -> Bytes) throws
    -> Secret
  {
    var header = magic
    header.append(integer: version)
    header += storeID.bytes
    header.append(integer: serial)
    header.append(UInt8(clamping: entries.count))
    let slots: [Secret] = try entries.flatMap { entry in
      var box = Bytes()
      box.append(counted: entry.box)
      return [try entry.stored.encoded(), try Secret(bytes: box)]
    }
    let head = try Secret(joining: [Secret(bytes: header)] + slots)
    let body = try Secret(joining: [head, Secret(bytes: sealRoster(head.digest(ofFirst: head.count)))])
    return try Secret(joining: [body, Secret(bytes: body.digest(ofFirst: body.count))])
  }
}

extension Secret {
  fileprivate func digest(ofFirst count: Int) -> Bytes {
    withUnsafeBytes { bytes in
      var hasher = SHA256()
      // The hasher buffers its last block of input.
      defer { withUnsafeMutableBytes(of: &hasher) { $0.wipe() } }
      hasher.update(UnsafeRawBufferPointer(rebasing: bytes.prefix(max(count, 0))))
      return hasher.finish()
    }
  }
}
