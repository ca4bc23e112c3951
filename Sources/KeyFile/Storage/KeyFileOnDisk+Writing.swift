import FoundationEssentials
import Glibc
import Primitives

extension KeyFileOnDisk {
  /// Runs `body` on the current version while no one else can change it.
  ///
  /// The lock is on the key file itself, so that no lock file is left about. A change replaces that file,
  /// so whoever had to wait may hold the lock of an old version, and starts over.
  func whileLocked<Value>(_ body: (SealedKeyFile) throws -> Value) throws -> Value {
    let deadline = Deadline(after: context.wait)
    while true {
      let file = try openForChange()
      guard try file.lock(byte: 0, .exclusive, until: deadline) else { break }
      defer { file.unlock(byte: 0) }
      let locked = try read(file).file
      if try read().file.checksum == locked.checksum { return try body(locked) }
      if deadline.hasPassed { break }
    }
    throw StoreError(
      .busy, "Another process is changing the key file \(context.path).",
      hint: "Try again when it has finished, or wait longer.", remedies: [.waitLonger])
  }

  /// Modes are checked as well as tried: a rename ignores the file's own, and root ignores them all.
  func openForChange() throws -> File {
    let status = try read().status
    try refuseIfOthersCanWrite(status)
    guard status.owner == SystemIdentity.userID else {
      throw unwritable("it belongs to another user, who would be locked out", hint: "Run this as its owner.")
    }
    guard status.permissions & 0o200 != 0 else {
      throw unwritable("it is write-protected", hint: "Run: chmod 600 \(context.path.shellWord)")
    }
    guard try directory.status().permissions & 0o222 != 0 else {
      throw unwritable("its directory is write-protected", hint: "Run: chmod u+w \(directory.path.shellWord)")
    }
    guard directory.isReadable else {
      throw unwritable(
        "its directory cannot be flushed to disk, since this user may not list it",
        hint: "Use a copy of the key file in a directory of your own.")
    }
    do { return try directory.open(name, for: .updating) } catch  where error.isErrno(EROFS) {
      throw unwritable(
        "its file system is read-only", hint: "Use a copy of the key file in a writable place.")
    }
  }

  /// Puts `image` in place once `prove` has accepted what was written. `fsync()` makes that durable.
  func install(_ image: Secret, storeID: UUID, replacing: Bool, prove: (SealedKeyFile) throws -> Void) throws
  {
    let temporaryName = temporaryName(storeID: storeID)
    try directory.remove(temporaryName)
    do {
      let file = try directory.open(temporaryName, for: .creating)
      try image.withUnsafeBytes { try file.write($0) }
      try file.fsync("key file content")
      try prove(read(file).file)
      try directory.rename(temporaryName, to: name, replacing: replacing)
    } catch {
      try? directory.remove(temporaryName)
      throw error
    }
  }

  func fsync() throws { try directory.fsync("key file name") }

  func remove(storeID: UUID) throws {
    // A killed change may have left a whole copy under the temporary name.
    try directory.remove(temporaryName(storeID: storeID))
    try directory.remove(name)
    try directory.fsync("key file removal")
  }

  /// The same for each change, so that the next clears away what a killed one left; different for two
  /// stores that race for one path.
  private func temporaryName(storeID: UUID) -> String {
    ".secstore-\(Bytes(SHA256.hash(storeID.bytes, Bytes(name.utf8)).prefix(8)).hex).tmp"
  }

  private func unwritable(_ reason: String, hint: String) -> StoreError {
    StoreError(
      .permissionDenied, "The key file \(context.path) cannot be written: \(reason). Nothing was changed.",
      hint: hint)
  }
}
