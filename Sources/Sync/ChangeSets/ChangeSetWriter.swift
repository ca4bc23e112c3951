import Formats
import FoundationEssentials

/// Streams a change set into a file: room for the cover, then JSON Lines inside age.
final class ChangeSetWriter {
  /// Counts and hashes the ciphertext on its way to the file.
  private final class Ciphertext: ByteSink {
    let file: File
    private(set) var digest: SHA256 = SHA256()
    private(set) var length: Int = 0

    init(_ file: File) { self.file = file }

    func write(_ bytes: UnsafeRawBufferPointer) throws {
      try file.write(bytes, at: Cover.length + length)
      digest.update(bytes)
      length += bytes.count
    }
  }

  private let ciphertext: Ciphertext
  private let age: AgeWriter
  private var plaintextLength: Int = 0

  init(to file: File, for recipients: [DeviceIdentity], preamble: Preamble) throws {
    ciphertext = Ciphertext(file)
    age = try AgeWriter(to: ciphertext, for: .recipients(recipients.map(\.receivingKey)))
    try write(Bytes(try JSONEncoder().encode(preamble)) + [0x0A])
  }

  func add(_ change: Change) throws {
    var lines = Bytes()
    change.encode(into: &lines)
    try write(lines)
  }

  func add(_ chunk: DocumentLine) throws {
    var line = Bytes()
    chunk.encode(into: &line)
    try write(line)
  }

  func add(_ entry: AuditLine) throws {
    try write(JSONFields(wrapping: entry).line())
  }

  func write(_ lines: Bytes) throws {
    try age.write(lines)
    plaintextLength += lines.count
  }

  /// Pads with spaces, so that the size tells little, and then signs.
  func finish(number: UInt64, after previous: Link, isFull: Bool, keys: DeviceKeys, share: String) throws
    -> Cover
  {
    let paddedLength = Padding.boxSize(forPlaintext: plaintextLength)
    while plaintextLength < paddedLength {
      try write(Bytes(repeating: 0x20, count: min(paddedLength - plaintextLength, 1 << 16)))
    }
    try age.finish()
    let cover = Cover(
      isFull: isFull, number: number, previous: previous, ciphertextLength: UInt64(ciphertext.length),
      ciphertextHash: ciphertext.digest.finish())
    try ciphertext.file.write(cover.signed(with: keys, in: share))
    return cover
  }
}
