import FoundationEssentials
import Glibc

/// A flat list of files that anybody may read, change or withhold.
protocol Remote {
  /// Lists the files as they are now.
  func names() throws -> [String]
  /// A local directory that holds these files, less any that have gone meanwhile.
  ///
  /// `wantedLength` is given a file's first `Cover.length` bytes, and says how much of it is worth having.
  /// What lies beyond may be left out.
  func fetch(_ names: [ChangeSetName], wantedLength: (ChangeSetName, Bytes) -> Int) throws -> Directory
  /// Adds the file that `write` fills.
  func add(_ name: ChangeSetName, write: (File) throws -> Void) throws
  /// False if the files are gone from the list, but may lie in the provider's trash.
  func remove(_ names: [String]) throws -> Bool
}

/// Where a remote is, as its owner named it.
enum RemoteLocation {
  private static let rclonePrefix: String = "rclone:"

  case folder(String)
  case rclone(String)

  init(_ text: String) throws {
    func refusal(_ message: String) -> StoreError {
      StoreError(
        .invalidArgument, message,
        hint: "Give a folder, or rclone:REMOTE:PATH with a remote that `rclone config` has set up.")
    }
    guard !text.isEmpty, text.utf8.count <= 4096, !text.utf8.contains(where: { $0 < 0x20 }) else {
      throw refusal("The remote is empty, too long, or holds a control character.")
    }
    if text.utf8.starts(with: Self.rclonePrefix.utf8) {
      let path = text.utf8.dropFirst(Self.rclonePrefix.utf8.count)
      guard path.contains(UInt8(ascii: ":")) else {
        throw refusal("The remote lacks the colon after rclone's name for it.")
      }
      self = .rclone(String(decoding: path, as: UTF8.self))
    } else {
      // Such as s3://bucket or backup:bucket, which would otherwise become a folder of that name.
      guard !text.utf8.prefix(while: { $0 != UInt8(ascii: "/") }).contains(UInt8(ascii: ":")) else {
        throw refusal("The remote looks like an address, and not like a folder.")
      }
      self = .folder(URL(fileURLWithPath: text, isDirectory: true).absolutePath)
    }
  }

  var text: String {
    switch self {
    case .folder(let path): path
    case .rclone(let path): Self.rclonePrefix + path
    }
  }

  /// A folder is made only here. One that is missing later is a stick that is not plugged in.
  func prepare(for syncStore: SyncStore) throws {
    guard case .folder(let path) = self else { return }
    let system = syncStore.remoteFileSystem
    do {
      if !syncStore.isInMemory {
        let store = try Self.nearestExisting(syncStore.database.paths.store, on: system)
        guard try !Self.nearestExisting(path, on: system).pathParts.starts(with: store.pathParts) else {
          throw StoreError(
            .invalidArgument, "The remote cannot be inside the store.", hint: "Give a folder elsewhere.")
        }
      }
      _ = try Directory.creating(path, on: system, requiresFsync: false)
    } catch  where error.isErrno(ENOTDIR) {
      throw StoreError(.invalidArgument, "\(path) is not a folder.", hint: "Give a folder.")
    }
  }

  func open(for syncStore: SyncStore, as device: DeviceIdentity) throws -> any Remote {
    switch self {
    case .folder(let path): try FolderRemote(path, on: syncStore.remoteFileSystem)
    case .rclone(let path): try RcloneRemote(path, spool: Self.spool(for: syncStore, as: device))
    }
  }

  /// The path itself or its nearest parent that exists, with symbolic links followed.
  private static func nearestExisting(_ path: String, on system: any FileSystem) throws -> String {
    do { return try system.resolve(path) } catch {
      guard error.code == ENOENT, path != "/" else { throw StoreError(error, trying: "find \(path)") }
      return try nearestExisting(path.parentPath, on: system)
    }
  }

  /// In the state directory, where the next sync clears what a killed one left. It holds only ciphertext,
  /// so without a state directory to write to, a temporary one will do.
  private static func spool(for syncStore: SyncStore, as device: DeviceIdentity) throws -> Directory {
    func directory(_ path: String) throws -> Directory {
      try Directory.creating(path, on: LinuxFileSystem(), requiresFsync: false)
    }
    if !syncStore.isInMemory {
      do { return try directory("\(syncStore.database.paths.stateDirectory)/\(device.id).spool") } catch
        where error.has(.permissionDenied)
      {}
    }
    let temporary = ThisProcess.variable("TMPDIR").flatMap { $0.hasPrefix("/") ? $0 : nil } ?? "/tmp"
    return try directory("\(temporary)/secstore-\(Random.bytes(16).hex).spool")
  }
}

extension SyncStore {
  fileprivate var isInMemory: Bool { options.fileSystem is MemoryFileSystem }

  /// No other store can see an in-memory store's files, so its remotes are on the real disk.
  fileprivate var remoteFileSystem: any FileSystem { isInMemory ? LinuxFileSystem() : options.fileSystem }
}
