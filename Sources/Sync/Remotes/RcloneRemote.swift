import Foundation

/// Anything that rclone reaches. Files pass through a private directory, and only as ciphertext.
final class RcloneRemote: Remote {
  /// rclone's exit status for a directory or bucket that does not exist, which the first upload makes.
  private static let notFound: Int32 = 3
  /// A sync can simply be run again, so it need not retry for long. The user's own settings win.
  private static let defaults: [String: String] = [
    "RCLONE_RETRIES": "1", "RCLONE_LOW_LEVEL_RETRIES": "3", "RCLONE_ASK_PASSWORD": "false",
  ]

  private let path: String
  private let spool: Directory
  /// rclone gives up on a stalled transfer by itself, so the limit is only a last resort.
  private let rclone: Subprocess = Subprocess(
    "rclone", providedBy: "rclone", timeLimit: .seconds(24 * 3600),
    environment: ProcessInfo.processInfo.environment.merging(RcloneRemote.defaults) { own, _ in own }
      // A dry run would report an upload that never happened.
      .filter { $0.key != "RCLONE_DRY_RUN" })

  init(_ path: String, spool spoolPath: String) throws {
    self.path = path
    spool = try Directory.creating(spoolPath, on: LinuxFileSystem())
    try emptySpool()
  }

  deinit {
    try? emptySpool()
    try? spool.system.removeDirectory(spool.path)
  }

  func names() throws -> [String] {
    let listing = try run(["lsf", "--files-only"], on: [path], toleratesAbsence: true)
    return listing.split(separator: 0x0A).map { String(decoding: $0, as: UTF8.self) }
  }

  func fetch(_ names: [String]) throws -> Directory {
    if !names.isEmpty { try run(["copy", "--no-check-dest"], files: names, on: [path, spool.path]) }
    return spool
  }

  func add(_ name: ChangeSetName, write: (File) throws -> Void) throws {
    try emptySpool()
    try write(spool.open(name.text, for: .creating))
    try run(["copy", "--no-check-dest"], files: [name.text], on: [spool.path, path])
  }

  func remove(_ names: [String]) throws {
    // Without a list of files, rclone would delete everything under the path.
    if !names.isEmpty { try run(["delete"], files: names, on: [path]) }
  }

  @discardableResult
  private func run(
    _ command: [String], files: [String] = [], on places: [String], toleratesAbsence: Bool = false
  )
    throws -> Bytes
  {
    let choice = files.isEmpty ? [] : ["--files-from-raw", "-", "--no-traverse"]
    let outcome = try rclone.run(
      command + choice + ["--"] + places, input: Bytes(files.map { $0 + "\n" }.joined().utf8),
      outputLimit: 64 << 20)
    if outcome.status == Self.notFound && toleratesAbsence { return [] }
    guard outcome.status != 0 else { return outcome.output }
    // Its last line sums up; the first may be a mere notice.
    let complaint = outcome.errors.split(whereSeparator: \.isNewline).last?.printable ?? outcome.complaint
    throw StoreError(
      .remoteUnavailable, "rclone could not reach the remote: \(complaint)",
      hint: "Check the connection and `rclone config`, then sync again. Nothing is lost meanwhile.")
  }

  private func emptySpool() throws { for name in try spool.names() { try spool.remove(name) } }
}
