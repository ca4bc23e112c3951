import Glibc
import Primitives

/// The key file's place on disk, with symbolic links resolved. Reading it takes no lock, since a change
/// replaces the file whole.
struct KeyFileOnDisk {
  let context: KeyFileContext
  let directory: Directory
  let name: String

  init(_ context: KeyFileContext) throws {
    let resolved: String
    do { resolved = try context.fileSystem.resolve(context.path) } catch {
      guard error.code == ENOENT || error.code == ENOTDIR else {
        throw Self.unreadable(context.path, because: error)
      }
      // A pipe such as /dev/fd/63 is there, yet resolves to no path.
      let isNameless = context.path.hasPrefix("/dev/") || context.path.hasPrefix("/proc/")
      throw isNameless && access(context.path, F_OK) == 0
        ? Self.notRegular(context.path) : .keyMissing(path: context.path)
    }
    self.context = context
    directory = try Self.reading(context.path) {
      try Directory(forLookup: resolved.parentPath, on: context.fileSystem)
    }
    name = resolved.lastPathPart
  }

  /// The place for a file that does not exist yet.
  init(creating context: KeyFileContext) throws {
    self.context = context
    directory = try Directory.creating(context.path.parentPath, on: context.fileSystem)
    name = context.path.lastPathPart
  }

  func read() throws -> (file: SealedKeyFile, status: FileStatus) {
    try Self.reading(context.path) { try read(directory.open(name, for: .reading)) }
  }

  /// Leaves the wording of failures to the caller.
  func read(_ file: File) throws -> (file: SealedKeyFile, status: FileStatus) {
    let status = try file.status()
    guard status.kind == .file else { throw Self.notRegular(context.path) }
    guard status.size <= SealedKeyFile.maximumSize else { throw KeyFileDefect.notAKeyFile }
    let image = try Secret(count: status.size) { memory in
      guard try file.read(into: memory) == memory.count else { throw KeyFileDefect.altered }
    }
    return (try SealedKeyFile(parsing: image), status)
  }

  /// Words a failure to read as a key error, so that unreadable is never taken for absent.
  private static func reading<Value>(_ path: String, _ body: () throws -> Value) throws -> Value {
    do { return try body() } catch let error as StoreError {
      guard let code = error.systemCode else { throw error }
      throw code == ENOENT ? .keyMissing(path: path) : unreadable(path, because: Errno(code))
    }
  }

  private static func notRegular(_ path: String) -> StoreError {
    StoreError(
      .keyUnreadable, "The key file \(path) cannot be read: it is not a regular file.",
      hint: "Give the path of the key file itself, not a directory or a pipe.")
  }

  private static func unreadable(_ path: String, because cause: Errno) -> StoreError {
    StoreError(
      .keyUnreadable, "The key file \(path) cannot be read: \(cause.text).",
      hint: "Check the owner and permissions of the file and its directory, and the disk.",
      systemCode: cause.code)
  }
}

extension String {
  /// Quoted, where need be, for a command that a hint suggests.
  var shellWord: String {
    let isPlain = unicodeScalars.allSatisfy {
      $0.properties.isAlphabetic || "0123456789/._-".unicodeScalars.contains($0)
    }
    return isPlain ? self : "'" + unicodeScalars.map { $0 == "'" ? "'\\''" : String($0) }.joined() + "'"
  }
}
