import Glibc

/// An open directory. Files are named relative to it, so it may be moved while in use.
package final class Directory: Sendable {
  package let path: String
  package let system: any FileSystem
  /// False if its files can be opened by name, but it can be neither listed nor fsynced.
  package let isReadable: Bool
  private let descriptor: Int32

  package init(_ path: String, on system: any FileSystem) throws {
    do { descriptor = try system.openDirectory(path) } catch {
      throw StoreError(error, trying: "open \(path)")
    }
    self.path = path
    self.system = system
    isReadable = true
  }

  /// Also opens a directory that this user may pass through but not list, such as root's with mode 0711.
  package init(forLookup path: String, on system: any FileSystem) throws {
    do throws(Errno) {
      var opened: (descriptor: Int32, isReadable: Bool)
      do throws(Errno) { opened = (try system.openDirectory(path), true) } catch {
        guard error.code == EACCES else { throw error }
        opened = (try system.openDirectoryForLookup(path), false)
      }
      (descriptor, isReadable) = opened
    } catch { throw StoreError(error, trying: "open \(path)") }
    self.path = path
    self.system = system
  }

  deinit { system.close(descriptor) }

  /// Nil only if there is no such directory.
  package static func ifPresent(_ path: String, on system: any FileSystem) throws -> Directory? {
    do { return try Directory(path, on: system) } catch  where error.isErrno(ENOENT) { return nil }
  }

  /// Opens the directory at an absolute path, first making it and any missing parents, durably.
  /// Without `requiresFsync`, a file system that cannot fsync directories will do.
  package static func creating(_ path: String, on system: any FileSystem, requiresFsync: Bool = true) throws
    -> Directory
  {
    if let existing = try ifPresent(path, on: system) {
      try existing.fsyncNameIfEmpty()
      return existing
    }
    let parent = try creating(path.parentPath, on: system, requiresFsync: requiresFsync)
    do { try system.makeDirectory(path) } catch  where error.code != EEXIST {
      throw StoreError(error, trying: "create \(path)", space: parent.freeSpace)
    } catch {}
    try requiresFsync ? parent.fsync("new directory") : parent.fsyncIfSupported("new directory")
    return try Directory(path, on: system)
  }

  /// An empty directory may be the work of a process that died before it fsynced the name.
  private func fsyncNameIfEmpty() throws {
    var isEmpty = true
    try forEachName { _ in isEmpty = false }
    guard isEmpty else { return }
    // A parent that cannot be read or fsynced is not one in which we made anything.
    do { try Directory(path.parentPath, on: system).fsync("new directory") } catch
      where error.isErrno(EACCES, EPERM, EINVAL, EOPNOTSUPP, EROFS)
    {}
  }

  package func path(of name: String) -> String { path == "/" ? "/\(name)" : "\(path)/\(name)" }

  package func open(_ name: String, for access: FileAccess) throws -> File {
    do {
      return File(descriptor: try system.open(name, in: descriptor, for: access), name: name, in: self)
    } catch {
      let verb = access == .creating ? "create" : "open"
      throw StoreError(error, trying: "\(verb) \(path(of: name))", space: freeSpace)
    }
  }

  /// Nil only if there is no such name.
  package func openIfPresent(_ name: String, for access: FileAccess) throws -> File? {
    do { return try open(name, for: access) } catch  where error.isErrno(ENOENT) { return nil }
  }

  /// Writes a new file, not yet fsynced. A failure leaves nothing behind.
  @discardableResult
  package func create(_ name: String, holding bytes: Bytes) throws -> File {
    let file = try open(name, for: .creating)
    do { try file.write(bytes) } catch {
      try? remove(name)
      throw error
    }
    return file
  }

  /// Makes `name` hold `bytes`, whole or not at all, and durably. The caller must keep others from
  /// using `temporaryName` meanwhile. Without `replacing`, a taken name fails with `EEXIST`.
  package func install(
    _ bytes: Bytes, as name: String, via temporaryName: String, replacing: Bool, purpose: String
  ) throws {
    try remove(temporaryName)
    do {
      try create(temporaryName, holding: bytes).fsync("\(purpose) content")
      try rename(temporaryName, to: name, replacing: replacing)
    } catch {
      try? remove(temporaryName)
      throw error
    }
    try fsync("\(purpose) name")
  }

  package func rename(_ name: String, to newName: String, replacing: Bool) throws {
    do { try system.rename(name, to: newName, in: descriptor, replacing: replacing) } catch {
      throw StoreError(error, trying: "put \(path(of: newName)) in place")
    }
  }

  /// A name that is already gone is no failure.
  package func remove(_ name: String) throws {
    do { try system.remove(name, in: descriptor) } catch  where error.code != ENOENT {
      throw StoreError(error, trying: "remove \(path(of: name))")
    } catch {}
  }

  package func forEachName(_ visit: (String) -> Void) throws {
    do { try system.list(descriptor, visit) } catch { throw StoreError(error, trying: "list \(path)") }
  }

  package func names() throws -> [String] {
    var names: [String] = []
    try forEachName { names.append($0) }
    return names.sorted()
  }

  /// Nil only if there is no such name.
  package func status(of name: String) throws -> FileStatus? {
    do { return try system.status(name, in: descriptor) } catch  where error.code != ENOENT {
      throw StoreError(error, trying: "examine \(path(of: name))")
    } catch { return nil }
  }

  package func status() throws -> FileStatus {
    do { return try system.status(descriptor) } catch { throw StoreError(error, trying: "examine \(path)") }
  }

  var freeSpace: FreeSpace? { system.freeSpace(at: path) }

  package func setPermissions(_ permissions: UInt32) throws {
    do { try system.setPermissions(descriptor, to: permissions) } catch {
      throw StoreError(error, trying: "protect \(path)")
    }
  }

  /// A directory takes only shared locks, so this never has to wait.
  package func setSharedLock(byte: Int, _ isHeld: Bool) throws {
    do { _ = try system.setLock(descriptor, byte: byte, to: isHeld ? .shared : .unlocked) } catch {
      throw StoreError(error, trying: "lock \(path)")
    }
  }

  package func isLockedByAnother(byte: Int) throws -> Bool {
    do { return try system.isLocked(descriptor, byte: byte) } catch {
      throw StoreError(error, trying: "lock \(path)")
    }
  }

  package var canFsyncInBulk: Bool { system.canFsyncInBulk(descriptor) }

  /// For outputs and remotes, which may lie where a directory cannot be fsynced at all, as on VirtualBox
  /// shares and older CIFS. A store's own directories must use `fsync`.
  package func fsyncIfSupported(_ purpose: String) throws {
    do { try fsync(purpose) } catch  where error.isErrno(EINVAL, EOPNOTSUPP) {}
  }

  package func fsync(_ purpose: String, extent: FsyncExtent = .names) throws {
    do { try system.fsync(descriptor, extent, purpose: purpose) } catch {
      throw StoreError.syncFailed(error, path: path)
    }
  }
}
