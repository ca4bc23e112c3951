import Formats

/// Reads and checks a backup. What it gives may be relied on only once `forEachLine` has returned.
final class BackupReader {
  private final class HashingSource: ByteSource {
    let source: any ByteSource
    var digest: SHA256 = SHA256()

    init(_ source: any ByteSource) { self.source = source }

    func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int {
      let count = try source.read(into: buffer)
      digest.update(UnsafeRawBufferPointer(rebasing: buffer[..<count]))
      return count
    }
  }

  let header: BackupHeader
  private let name: String
  private let expectedDigest: Bytes?
  private let file: HashingSource
  private let lines: JSONReader

  init(_ source: InputSource, secret: BackupSecret, expectedSHA256: String?) throws {
    name = source.name
    expectedDigest = try expectedSHA256.map(Self.digest)
    file = HashingSource(try source.open())
    lines = JSONReader(wrappedLines: try AgeReader(from: file, name: name, key: secret.key), name: name)
    var first: JSONValue?
    do { first = try lines.next() } catch  where error.has(category: .input) {}
    guard let header = try first.flatMap(BackupHeader.init) else {
      throw StoreError(
        .invalidArgument, "\(name) opens, but is not a secstore backup.",
        hint: "Give a backup file.")
    }
    self.header = header
  }

  func forEachLine(progress: ProgressHandler?, _ body: (BackupLine) throws -> Void) throws -> BackupSummary {
    var summary = BackupSummary(header)
    var count = 0
    while true {
      guard let line = try nextValue().flatMap({ BackupLine($0, within: header.position) }) else {
        throw malformed
      }
      if case .end(let lines) = line {
        guard lines == count, try nextValue() == nil else { throw malformed }
        break
      }
      try body(line)
      summary.count(line)
      count += 1
      if count.isMultiple(of: 256) { progress?(summary.recordCount, nil) }
    }
    summary.sha256 = file.digest.finish().hex
    guard expectedDigest == nil || expectedDigest?.hex == summary.sha256 else {
      throw StoreError(
        .backupDamaged, "\(name) is not the backup that was expected: its SHA-256 is \(summary.sha256).",
        hint: "Check that the file and the digest belong together, and trust the file only if they do.")
    }
    return summary
  }

  var malformed: StoreError {
    StoreError(
      .backupDamaged, "The backup is malformed or incomplete at \(lines.position.lineDescription).",
      hint: "Use another backup. To save what this one holds, open it with age.")
  }

  private func nextValue() throws -> JSONValue? {
    do { return try lines.next() } catch  where error.has(category: .input) { throw malformed }
  }

  /// A whole line of `sha256sum` will do.
  private static func digest(_ text: String) throws -> Bytes {
    guard let digest = text.split(whereSeparator: \.isWhitespace).first.flatMap(Bytes.init(hex:)),
      digest.count == SHA256.length
    else {
      throw StoreError(
        .invalidArgument, "A SHA-256 has 64 hexadecimal digits.", hint: "Give the one that backup printed.")
    }
    return digest
  }
}
