import Glibc

/// A temporary file that has no name, so that not even a kill leaves it behind. It is not encrypted:
/// give it only ciphertext or salted hashes.
final class UnnamedFile {
  /// `O_TMPFILE`, a macro that Swift does not import.
  private static let unnamed: Int32 = 0o20_000_000 | O_DIRECTORY

  private let directory: String
  private let descriptor: Int32

  init() throws {
    // /tmp comes last because it often lives in memory.
    directory = ThisProcess.variable("TMPDIR") ?? (access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp")
    do { descriptor = try Self.create(in: directory) } catch { throw Self.failure(error, in: directory) }
  }

  deinit { close(descriptor) }

  func write(_ bytes: UnsafeRawBufferPointer, at offset: Int) throws {
    var done = 0
    while done < bytes.count {
      done += try check { pwrite(descriptor, bytes.start + done, bytes.count - done, off_t(offset + done)) }
    }
  }

  /// What was never written reads as zeros.
  func read(into buffer: UnsafeMutableRawBufferPointer, at offset: Int) throws {
    var done = 0
    while done < buffer.count {
      let count = try check {
        pread(descriptor, buffer.start + done, buffer.count - done, off_t(offset + done))
      }
      if count == 0 { break }
      done += count
    }
    memset(buffer.start + done, 0, buffer.count - done)
  }

  var damage: StoreError { Self.failure(Errno(EIO), in: directory) }

  private static func create(in directory: String) throws(Errno) -> Int32 {
    let flags = O_RDWR | O_EXCL | O_CLOEXEC
    if let descriptor = try? Errno.check({ open(directory, unnamed | flags, 0o600) }) { return descriptor }
    // Not every file system has unnamed files.
    let path = "\(directory)/.secstore-\(Random.bytes(8).hex)"
    defer { unlink(path) }
    return try Errno.check { open(path, O_CREAT | flags, 0o600) }
  }

  private func check(_ call: () -> Int) throws -> Int {
    do { return try Errno.check(call) } catch { throw Self.failure(error, in: directory) }
  }

  private static func failure(_ cause: Errno, in directory: String) -> StoreError {
    let error = StoreError(cause, trying: "use a temporary file in \(directory)")
    return StoreError(
      error.code, error.message, hint: "Set TMPDIR to a writable directory with enough free space.",
      systemCode: cause.code)
  }
}
