import Formats
import FoundationEssentials
import Primitives

/// The state of the store at its last checkpoint: the one file that is ever replaced.
struct Head: Sendable {
  static let fileName: String = "head"
  static let temporaryName: String = "head.new"

  let format: Int
  /// Counts checkpoints.
  var epoch: UInt64
  /// Random, and new with each head. The keys of this head and of the journal after it derive from it.
  var journalID: Bytes = Random.bytes(16)
  var root: PageReference?
  var ledger: Ledger
  /// Where the audit log's batches end. Later entries are still in the journal.
  var auditEnd: AuditEnd = AuditEnd()

  func sealed(storeID: UUID, keys: KeyCache) throws -> Bytes {
    var plaintext = Bytes()
    plaintext.append(integer: epoch)
    plaintext.append(counted: root?.encoded ?? [])
    ledger.encode(into: &plaintext)
    plaintext.append(contentsOf: auditEnd.hash)
    plaintext.append(counted: Bytes(auditEnd.lastBatchKey.utf8))
    plaintext.append(
      contentsOf: repeatElement(0, count: plaintext.count.roundedUp(to: 1024) - plaintext.count))

    var label = storeID.bytes
    label.append(integer: ledger.totals.generation)
    label.append(contentsOf: journalID)
    let key = try SealedHead.key(keys.master(ledger.totals.generation), journalID: journalID)
    return SealedHead.checksum(ofFormat: format).appended(
      to: label + key.seal(plaintext, associatedData: label))
  }
}

/// A head as read from the disk. Its checksum tells damage from a wrong key, which the cipher cannot.
struct SealedHead {
  private static let labelSize: Int = 36

  let format: Int
  let storeID: UUID
  let generation: UInt32
  let journalID: Bytes
  private let content: Bytes

  init(readingFrom catalog: Directory) throws {
    let file = try catalog.readOwnFile(Head.fileName, limit: 4096)
    let readings = Manifest.formats.lazy.compactMap { format in
      Self.checksum(ofFormat: format).removed(from: file).map { (format, $0) }
    }
    guard let (format, content) = readings.first, content.count > Self.labelSize,
      let storeID = UUID(bytes: Bytes(content[..<16]))
    else { throw Self.damaged }
    var reader = ByteReader(Bytes(content[16...]))
    self.format = format
    self.storeID = storeID
    self.content = content
    generation = try reader.integer()
    journalID = try reader.bytes(16)
  }

  static var damaged: StoreError { .catalogDamaged("The catalog's head is damaged.") }

  /// Each format has its own, so that an older program tells a newer store from an altered manifest.
  fileprivate static func checksum(ofFormat format: Int) -> Checksum {
    Checksum(salt: Bytes("secstore/\(format)/head".utf8))
  }

  fileprivate static func key(_ master: MasterKey, journalID: Bytes) throws -> SealingKey {
    try master.sealingKey(salt: journalID, info: "secstore/1/head")
  }

  /// Nil if another key sealed it.
  func open(with master: MasterKey) throws -> Head? {
    let (label, box) = (Bytes(content[..<Self.labelSize]), Bytes(content[Self.labelSize...]))
    guard let plaintext = try Self.key(master, journalID: journalID).open(box, associatedData: label) else {
      return nil
    }
    do {
      var reader = ByteReader(plaintext)
      let epoch: UInt64 = try reader.integer()
      var root = ByteReader(try reader.counted())
      return Head(
        format: format, epoch: epoch, journalID: journalID,
        root: root.remaining == 0 ? nil : try PageReference(from: &root),
        ledger: try Ledger(from: &reader),
        auditEnd: AuditEnd(
          hash: try reader.bytes(SHA256.length),
          lastBatchKey: String(decoding: try reader.counted(), as: UTF8.self)))
    } catch {
      throw Self.damaged
    }
  }
}
