import FoundationEssentials

/// Anything that rclone reaches. Files pass through a private directory, and only as ciphertext.
///
/// A remote must not be able to fill that directory. Small files come in one batch of bounded size. Of any
/// other, only the cover is downloaded until its signature has vouched for a length.
final class RcloneRemote: Remote {
  /// rclone's exit status for a directory or bucket that does not exist, which the first upload makes.
  private static let notFound: Int32 = 3
  private static let smallFileBytes: Int = 1 << 20
  private static let batchBytes: Int = 32 << 20
  private static let listingBytes: Int = 64 << 20

  private let path: String
  private let spool: Directory
  private let environment: [String: String]
  /// As of the last listing.
  private var sizes: [String: Int] = [:]

  init(_ path: String, spool: Directory, environment: [String: String] = ProcessInfo.processInfo.environment)
    throws
  {
    self.path = path
    self.spool = spool
    self.environment = RcloneSettings.environment(inheriting: environment)
    try emptySpool()
  }

  deinit {
    try? emptySpool()
    try? spool.system.removeDirectory(spool.path)
  }

  func names() throws -> [String] {
    var listing = Bytes()
    try run(["lsf", "--files-only", "--format", "sp"], on: [path], toleratesAbsence: true) { listing += $0 }
    sizes = [:]
    for line in listing.split(separator: 0x0A) {
      let fields = line.split(separator: UInt8(ascii: ";"), maxSplits: 1).map {
        String(decoding: $0, as: UTF8.self)
      }
      guard fields.count == 2, let size = Int(fields[0]) else {
        throw StoreError(
          .remoteUnavailable, "rclone listed the remote in an unexpected form.",
          hint: "Check that nothing changes what `rclone lsf` prints, such as a wrapper script.")
      }
      sizes[fields[1]] = size
    }
    return sizes.keys.sorted()
  }

  func fetch(_ names: [ChangeSetName], wantedLength: (ChangeSetName, Bytes) -> Int) throws -> Directory {
    try emptySpool()
    var (batch, room): ([String], Int) = ([], Self.batchBytes)
    for name in names {
      if let size = sizes[name.text], (0...min(Self.smallFileBytes, room)).contains(size) {
        batch.append(name.text)
        room -= size
      } else {
        let cover = try download(name, upTo: Cover.length).read(count: Cover.length)
        let length = wantedLength(name, cover)
        if length > Cover.length { _ = try download(name, upTo: length) }
      }
    }
    // The listed sizes are only the remote's word.
    let limit = ["--max-transfer", "\(2 * Self.batchBytes)B"]
    try run(["copy", "--no-check-dest"] + limit, files: batch, on: [path, spool.path])
    return spool
  }

  func add(_ name: ChangeSetName, write: (File) throws -> Void) throws {
    try emptySpool()
    try write(spool.open(name.text, for: .creating))
    try run(["copy", "--no-check-dest"], files: [name.text], on: [spool.path, path])
  }

  func remove(_ names: [String]) throws -> Bool {
    do {
      try run(["delete"], files: names, on: [path], environment: RcloneSettings.bypassingTrash(environment))
      return true
    } catch  where error.has(.remoteUnavailable) {
      // Some accounts, such as personal ones of OneDrive, can only move files to the trash.
      try run(["delete"], files: names, on: [path])
      return false
    }
  }

  private func download(_ name: ChangeSetName, upTo length: Int) throws -> File {
    try spool.remove(name.text)
    let file = try spool.open(name.text, for: .creating)
    var offset = 0
    try run(["cat", "--count", String(length)], files: [name.text], on: [path], outputLimit: length) {
      try file.write($0, at: offset)
      offset += $0.count
    }
    return file
  }

  private func run(
    _ command: [String], files: [String]? = nil, on places: [String], environment: [String: String]? = nil,
    toleratesAbsence: Bool = false, outputLimit: Int = RcloneRemote.listingBytes,
    consume: (UnsafeRawBufferPointer) throws -> Void = { _ in }
  ) throws {
    // Without a list of files, rclone would copy or delete everything under the path.
    if files?.isEmpty == true { return }
    let choice = files == nil ? [] : ["--files-from-raw", "-", "--no-traverse"]
    // rclone gives up on a stalled transfer by itself, so the limit is only a last resort.
    let rclone = Subprocess(
      "rclone", providedBy: "rclone", timeLimit: .seconds(24 * 3600),
      environment: environment ?? self.environment)
    let outcome = try rclone.stream(
      command + choice + ["--"] + places, input: Bytes((files ?? []).map { $0 + "\n" }.joined().utf8),
      outputLimit: outputLimit, to: consume)
    if outcome.status == 0 || outcome.status == Self.notFound && toleratesAbsence { return }
    // Its last line sums up; the first may be a mere notice.
    let complaint = outcome.errors.split(whereSeparator: \.isNewline).last?.printable ?? outcome.complaint
    throw StoreError(
      .remoteUnavailable, "rclone could not reach the remote: \(complaint)",
      hint: "Check the connection and `rclone config`, then sync again. Nothing is lost meanwhile.")
  }

  private func emptySpool() throws { for name in try spool.names() { try spool.remove(name) } }
}
