import CLinux
import Glibc

/// A file for the user: mode 0600, and under its name whole or not at all.
///
/// Until `finish()` it has no name, so even a kill leaves nothing. Where the file system cannot do that
/// it has a hidden one, which goes with this object. A pipe or a device is written directly.
package final class OutputFile: ByteSink {
  private struct Target {
    let directory: Directory
    var name: String
    var replaces: Bool
    let hiddenName: String = ".secstore-\(Random.bytes(8).hex).part"
    var hasHiddenName: Bool = false
  }

  /// `O_TMPFILE`, a macro that Swift does not import.
  private static let unnamed: Int32 = 0o20_000_000 | O_DIRECTORY
  /// The disk takes pieces of this size while more is written, which leaves the final fsync little to do.
  private static let writeBackBytes: Int = 8 << 20

  private let path: String
  private var descriptor: Int32 = -1
  private var ownsDescriptor: Bool = true
  private var target: Target?
  /// What has been written and not yet sent on its way to the disk.
  private var unsent: Range<Int> = 0..<0

  /// `path` is absolute. Without `replacing`, a file that is there already is refused at once.
  package init(path: String, replacing: Bool) throws {
    self.path = path
    if let type = try Self.fileType(at: path), type != S_IFREG {
      try openDirectly(isPipe: type == S_IFIFO)
      return
    }
    if !replacing { try Self.requireNoFile(at: path) }
    let resolved = Self.resolved(path)
    let directory = try Directory(resolved.parentPath, on: LinuxFileSystem())
    var target = Target(directory: directory, name: resolved.lastPathPart, replaces: replacing)
    if access("/proc/self/fd", X_OK) == 0 {
      descriptor = open(directory.path, Self.unnamed | O_WRONLY | O_CLOEXEC, 0o600)
    }
    if descriptor < 0 {
      let hiddenPath = directory.path(of: target.hiddenName)
      do {
        descriptor = try Errno.check { open(hiddenPath, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0o600) }
      } catch { throw StoreError(error, trying: "write \(path)", space: directory.freeSpace) }
      target.hasHiddenName = true
    }
    self.target = target
    // The umask may have taken bits away. A file system without permissions refuses, harmlessly.
    fchmod(descriptor, 0o600)
  }

  private init(borrowing descriptor: Int32, name: String) {
    path = name
    self.descriptor = descriptor
    ownsDescriptor = false
  }

  deinit {
    if ownsDescriptor && descriptor >= 0 { close(descriptor) }
    if let target, target.hasHiddenName { try? target.directory.remove(target.hiddenName) }
  }

  package static func standardOutput() -> OutputFile {
    OutputFile(borrowing: STDOUT_FILENO, name: "standard output")
  }

  /// A pipe or a device passes, since writing to one replaces nothing.
  package static func requireNoFile(at path: String) throws {
    if try fileType(at: path) == S_IFREG { throw alreadyExists(path) }
  }

  /// Nil only if nothing is there.
  private static func fileType(at path: String) throws -> mode_t? {
    var status = stat()
    do { try Errno.check { stat(path, &status) } } catch {
      guard error.code == ENOENT else { throw StoreError(error, trying: "write \(path)") }
      return nil
    }
    return status.st_mode & S_IFMT
  }

  /// Where a file written to `path` ends up, once symbolic links are followed.
  package static func resolved(_ path: String) -> String {
    if let whole = try? LinuxFileSystem().resolve(path) { return whole }
    guard let parent = try? LinuxFileSystem().resolve(path.parentPath) else { return path }
    return (parent == "/" ? "/" : parent + "/") + path.lastPathPart
  }

  package func write(_ bytes: UnsafeRawBufferPointer) throws {
    var done = 0
    while done < bytes.count {
      try waitUntilReady(descriptor, for: POLLOUT)
      do {
        done += try check { Glibc.write(descriptor, bytes.start + done, bytes.count - done) }
      } catch  where error.isErrno(EAGAIN) {}
    }
    unsent = unsent.lowerBound..<unsent.upperBound + done
    guard target != nil, unsent.count >= Self.writeBackBytes else { return }
    clinux_start_write_back(descriptor, unsent.lowerBound, unsent.count)
    unsent = unsent.upperBound..<unsent.upperBound
  }

  /// Makes sure that `finish()` replaces nothing. If the name is taken, the file gets the first free one of
  /// `NAME.label`, `NAME.label-2` and so on, whose path is returned.
  package func keepExistingFile(labellingThisOne label: String) throws -> String? {
    guard let original = target, original.replaces else { return nil }
    var (name, number): (String, Int) = (original.name, 0)
    while try original.directory.status(of: name) != nil {
      number += 1
      name = "\(original.name).\(label)" + (number == 1 ? "" : "-\(number)")
    }
    target?.name = name
    target?.replaces = false
    return number == 0 ? nil : original.directory.path(of: name)
  }

  /// Gives the file its name, durably.
  package func finish() throws {
    guard let target else { return }
    try check { fsync(descriptor) }
    do {
      if !target.hasHiddenName {
        // A link never replaces a file, so replacing takes a second step.
        let name = target.directory.path(of: target.replaces ? target.hiddenName : target.name)
        try check { linkat(AT_FDCWD, "/proc/self/fd/\(descriptor)", AT_FDCWD, name, AT_SYMLINK_FOLLOW) }
        self.target?.hasHiddenName = target.replaces
      }
      if self.target?.hasHiddenName == true {
        try target.directory.rename(target.hiddenName, to: target.name, replacing: target.replaces)
      }
    } catch  where error.isErrno(EEXIST) { throw Self.alreadyExists(path) }
    self.target = nil
    do { try target.directory.fsyncIfSupported("output name") } catch let error as StoreError {
      throw StoreError(
        error.code,
        "\(target.directory.path(of: target.name)) is written, but may not survive a power cut: "
          + "\(Errno(error.systemCode ?? EIO).text).", hint: "Check the disk, then write the file again.",
        systemCode: error.systemCode)
    }
  }

  /// Polls for a named pipe's reader, since a blocking `open` could not be cancelled.
  private func openDirectly(isPipe: Bool) throws {
    let flags: Int32 = O_WRONLY | O_CLOEXEC | O_NOCTTY | (isPipe ? O_NONBLOCK : 0)
    while descriptor < 0 {
      do { descriptor = try check { open(path, flags) } } catch  where isPipe && error.isErrno(ENXIO) {
        try Cancellation.check()
        usleep(10_000)
      }
    }
  }

  private static func alreadyExists(_ path: String) -> StoreError {
    StoreError(
      .alreadyExists, "\(path) exists already.", hint: "Choose another name, or replace the file.",
      remedies: [.replaceFile])
  }

  @discardableResult
  private func check<Result: SignedInteger>(_ call: () -> Result) throws -> Result {
    do { return try Errno.check(call) } catch { throw StoreError(error, trying: "write \(path)") }
  }
}
