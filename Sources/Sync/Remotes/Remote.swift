import Foundation

/// A flat list of files that anybody may read, change or withhold.
protocol Remote {
  func names() throws -> [String]
  /// A local directory that holds these files, less any that have gone meanwhile.
  func fetch(_ names: [String]) throws -> Directory
  /// Adds the file that `write` fills.
  func add(_ name: ChangeSetName, write: (File) throws -> Void) throws
  func remove(_ names: [String]) throws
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
  func prepare(for engine: Engine) throws {
    guard case .folder(let path) = self else { return }
    let system = engine.layout.store.system
    var existing = path
    while existing != "/", (try? system.resolve(existing)) == nil { existing = existing.parentPath }
    let store = (try? system.resolve(engine.layout.store.path)) ?? engine.layout.store.path
    guard !((try? system.resolve(existing)) ?? existing).pathParts.starts(with: store.pathParts) else {
      throw StoreError(
        .invalidArgument, "The remote cannot be inside the store.", hint: "Give a folder elsewhere.")
    }
    do { _ = try Directory.creating(path, on: system) } catch  where error.isErrno(ENOTDIR) {
      throw StoreError(.invalidArgument, "\(path) is not a folder.", hint: "Give a folder.")
    }
  }

  func open(for engine: Engine, as device: DeviceIdentity) throws -> any Remote {
    switch self {
    case .folder(let path): try FolderRemote(path, on: engine.layout.store.system)
    case .rclone(let path): try RcloneRemote(path, spool: "\(engine.stateDirectoryPath)/\(device.id).spool")
    }
  }
}
