import Formats
import FoundationEssentials
import Glibc

/// A change set on the remote whose cover is signed by the device that it should come from.
struct ChangeSetFile {
  /// Hashes the ciphertext as it is read.
  private final class Ciphertext: ByteSource {
    let file: File
    private(set) var digest: SHA256 = SHA256()
    private var offset: Int = Cover.length

    init(_ file: File) { self.file = file }

    func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int {
      let count = try file.read(into: buffer, at: offset)
      digest.update(UnsafeRawBufferPointer(rebasing: buffer[..<count]))
      offset += count
      return count
    }

    func readToEnd() throws {
      var buffer = Bytes(repeating: 0, count: 1 << 16)
      while try buffer.withUnsafeMutableBytes(read) > 0 { try Cancellation.check() }
    }
  }

  let name: ChangeSetName
  let sender: DeviceIdentity
  let cover: Cover
  let link: Link
  private let directory: Directory

  init(_ name: ChangeSetName, in directory: Directory, from sender: DeviceIdentity, share: String) throws {
    let incomplete = StoreError.incomplete(name, from: sender)
    guard let status = try directory.status(of: name.text) else { throw incomplete }
    guard status.kind == .file else { throw StoreError.refused(name, from: sender, "is not a regular file") }
    guard status.size >= Cover.length else { throw incomplete }
    let start = try Self.open(name, in: directory, from: sender).read(count: Cover.length)
    guard let cover = Cover(verifying: start, from: sender, in: share) else {
      throw StoreError.refused(name, from: sender, "is forged or altered")
    }
    guard cover.number == name.number else {
      throw StoreError.refused(name, from: sender, "is a replay of number \(cover.number)")
    }
    guard status.size - Cover.length >= cover.ciphertextLength else { throw incomplete }
    guard status.size - Cover.length == cover.ciphertextLength else {
      throw StoreError.refused(name, from: sender, "is altered")
    }
    self.name = name
    self.sender = sender
    self.cover = cover
    self.directory = directory
    link = cover.link(from: sender, in: share)
  }

  /// Lends `body` the lines after the preamble, and returns only if all that it was lent is what the sender
  /// signed. The remote may change a file at any time, so until then `body` must commit nothing.
  func read<Result>(with keys: DeviceKeys, _ body: (Preamble, JSONReader) throws -> Result) throws -> Result {
    let ciphertext = Ciphertext(try Self.open(name, in: directory, from: sender))
    let result = Swift.Result {
      let age = try AgeReader(from: ciphertext, name: name.text, key: .identities([keys.receiving]))
      let lines = JSONReader(wrappedLines: age, name: name.text)
      return try body(preamble(from: lines), lines)
    }
    try ciphertext.readToEnd()
    guard ciphertext.digest.finish() == cover.ciphertextHash else {
      throw StoreError.refused(name, from: sender, "is altered")
    }
    do { return try result.get() } catch  where error.has(.wrongBackupSecret) {
      throw StoreError(
        .noPeer, "Device \(sender.id) does not address its changes to this one.",
        hint: "Trust this device there, and sync there. If it was revoked, it needs a new identity.")
    } catch
      where error is ChangeSetPart.Malformed || error.has(.backupDamaged) || error.has(category: .input)
    {
      throw StoreError.refused(name, from: sender, "is malformed")
    }
  }

  /// How much of a file that starts with `cover` is needed to take or refuse it. One byte more than its
  /// sender signed shows a file that has grown.
  static func wantedLength(of name: ChangeSetName, cover: Bytes, from sender: DeviceIdentity, share: String)
    -> Int
  {
    guard let cover = Cover(verifying: cover, from: sender, in: share), cover.number == name.number else {
      return Cover.length
    }
    return Cover.length + Int(min(cover.ciphertextLength, 1 << 60)) + 1
  }

  /// Its sender may replace it by a full change set at any moment.
  private static func open(_ name: ChangeSetName, in directory: Directory, from sender: DeviceIdentity) throws
    -> File
  {
    do { return try directory.open(name.text, for: .reading) } catch  where error.isErrno(ENOENT, ESTALE) {
      throw StoreError.incomplete(name, from: sender)
    }
  }

  private func preamble(from lines: JSONReader) throws -> Preamble {
    guard let line = try lines.next(), let format = line["format"]?.integer else {
      throw ChangeSetPart.Malformed()
    }
    guard format <= Preamble.newestFormat else {
      throw StoreError(
        .changeSetRefused, "Device \(sender.id) sends change sets in format \(format), which is a later one.",
        hint: "Update secstore on this device.")
    }
    guard let preamble = try? JSONDecoder().decode(Preamble.self, from: Data(line.bytes)),
      preamble.revocations.count <= Share.maximumDevices,
      preamble.receiveOnly?.count ?? 0 <= Share.maximumDevices,
      preamble.erasedPrefixes?.allSatisfy({ (try? RecordKey.normalizedPrefix($0.prefix)) != nil }) != false,
      preamble.revocations.allSatisfy({ Bytes(hex: $0.lastAccepted.hash)?.count == SHA256.length })
    else { throw ChangeSetPart.Malformed() }
    return preamble
  }
}
