/// The one seam between the store and the disk: a method for each system call, with the same meaning.
///
/// Code goes through `File` and `Directory`, which close descriptors and word the errors. Names are
/// relative to a directory's descriptor. Failures are thrown as `Errno`.
package protocol FileSystem: Sendable {
  /// Follows symbolic links.
  func openDirectory(_ path: String) throws(Errno) -> Int32
  /// Only for reaching files by name, which takes no right to list the directory.
  func openDirectoryForLookup(_ path: String) throws(Errno) -> Int32
  /// Mode 0700, whatever the umask.
  func makeDirectory(_ path: String) throws(Errno)
  func removeDirectory(_ path: String) throws(Errno)
  /// The absolute path with every symbolic link resolved.
  func resolve(_ path: String) throws(Errno) -> String
  /// Every name but `.` and `..`, in no order.
  func list(_ directory: Int32, _ visit: (String) -> Void) throws(Errno)

  /// Never follows a symbolic link, and never blocks on a FIFO.
  func open(_ name: String, in directory: Int32, for access: FileAccess) throws(Errno) -> Int32
  func close(_ descriptor: Int32)
  func rename(_ name: String, to newName: String, in directory: Int32, replacing: Bool) throws(Errno)
  func remove(_ name: String, in directory: Int32) throws(Errno)

  /// May return fewer bytes than asked for anywhere in the file. Only 0 means its end.
  func read(_ file: Int32, into buffer: UnsafeMutableRawBufferPointer, at offset: Int) throws(Errno) -> Int
  /// Writes everything, or throws after writing any part of it.
  func write(_ file: Int32, _ bytes: UnsafeRawBufferPointer, at offset: Int) throws(Errno)
  func truncate(_ file: Int32, to size: Int) throws(Errno)
  /// `purpose` names the call site, so that a test can leave out each fsync in turn.
  func fsync(_ descriptor: Int32, _ extent: FsyncExtent, purpose: String) throws(Errno)
  /// A hint, which neither waits nor takes away the error that a later fsync must report.
  func startWriteBack(_ file: Int32, of range: Range<Int>)
  /// Whether an fsync of the whole file system that holds this directory is known to reach the disk.
  func canFsyncInBulk(_ directory: Int32) -> Bool

  func status(_ descriptor: Int32) throws(Errno) -> FileStatus
  /// Does not follow a symbolic link.
  func status(_ name: String, in directory: Int32) throws(Errno) -> FileStatus
  func setPermissions(_ descriptor: Int32, to permissions: UInt32) throws(Errno)
  /// Nil if the file system does not say. It only words an error, so a test's file system may leave it out.
  func freeSpace(at path: String) -> FreeSpace?

  /// Sets this descriptor's lock on one byte without waiting; false if another descriptor is in the way.
  /// Closing the descriptor, or dying, gives its locks up.
  func setLock(_ file: Int32, byte: Int, to mode: LockMode) throws(Errno) -> Bool
  /// Whether another descriptor holds any lock on the byte.
  func isLocked(_ file: Int32, byte: Int) throws(Errno) -> Bool

  /// Calls `onWrite`, on any thread, after a file was written to. One call may stand for several writes.
  func watch(_ path: String, onWrite: @escaping @Sendable () -> Void) throws(Errno) -> FileWatch

  /// Starts work on the disk beside the caller. A simulated disk draws the order of the two threads' calls
  /// from its seed, so the caller must wait for the work through the result and in no other way.
  func startInBackground(_ work: @escaping @Sendable () throws -> Void) -> any BackgroundWork
}

extension FileSystem {
  package func startWriteBack(_ file: Int32, of range: Range<Int>) {}

  package func startInBackground(_ work: @escaping @Sendable () throws -> Void) -> any BackgroundWork {
    let completion = Completion()
    inBackground { completion.finish(Result(catching: work)) }
    return completion
  }
}

extension FileSystem {
  package func openDirectoryForLookup(_ path: String) throws(Errno) -> Int32 { try openDirectory(path) }
}

package enum FileAccess: Sendable {
  case reading
  case updating
  /// Reading and writing a new file of mode 0600. Fails with `EEXIST` if the name is taken.
  case creating
}

package enum FsyncExtent: Sendable {
  /// A file's content and size, without its times.
  case content
  /// A directory's names.
  case names
  /// Everything on the file system, which is far cheaper than many files one by one. See `canFsyncInBulk`.
  case fileSystem
  /// Nothing: it only fails if writing the file to the disk has failed, and no fsync of that file has said so.
  case earlierErrors
}

package enum LockMode: Sendable {
  case unlocked
  case shared
  case exclusive
}

package struct FileStatus: Sendable {
  package enum Kind: Sendable {
    case file
    case directory
    case other
  }

  package let kind: Kind
  package let size: Int
  package let permissions: UInt32
  package let owner: UInt32
  package let group: UInt32
  package let linkCount: Int
  /// Tells the files of one file system apart.
  package let inode: UInt64

  package init(
    kind: Kind, size: Int, permissions: UInt32, owner: UInt32, group: UInt32 = SystemIdentity.groupID,
    linkCount: Int, inode: UInt64
  ) {
    self.kind = kind
    self.size = size
    self.permissions = permissions
    self.owner = owner
    self.group = group
    self.linkCount = linkCount
    self.inode = inode
  }
}
