import FoundationEssentials
import Glibc

/// Where the token of the last login is kept.
public struct TokenPlace: Sendable {
  private let path: @Sendable (AccountStore) -> String?
  private var isOurs: Bool = false

  /// The file `<store id>.session` in the store's state directory.
  public static let stateDirectory: TokenPlace = TokenPlace(
    path: { "\($0.database.paths.stateDirectory)/\($0.database.id.text).session" }, isOurs: true)

  /// Nowhere: the embedder keeps ``Session/token``, as a server with many users does.
  public static let embedder: TokenPlace = TokenPlace(path: { _ in nil })

  /// A file of your choice, which gets mode 0600. One that holds something else is never replaced.
  public static func file(_ url: URL) -> TokenPlace {
    let path = url.absolutePath
    return TokenPlace(path: { _ in path })
  }

  func file(for accountStore: AccountStore) -> TokenFile? {
    path(accountStore).map {
      TokenFile(
        path: $0, isOurs: isOurs, isReadOnly: accountStore.options.isReadOnly,
        system: accountStore.options.fileSystem)
    }
  }
}

/// A token's file. It is never fsynced, since no session outlives a restart.
struct TokenFile: Sendable {
  /// A token, with room for a line end.
  private static let largestSize: Int = SessionToken.length + 2

  let path: String
  let isOurs: Bool
  let isReadOnly: Bool
  let system: any FileSystem

  /// Nil only if there is no such file.
  func read() throws -> Secret? {
    let directory: Directory
    do { directory = try Directory(forLookup: path.parentPath, on: system) } catch
      where error.isErrno(ENOENT)
    {
      return nil
    }
    guard let file = try directory.openIfPresent(path.lastPathPart, for: .reading) else { return nil }
    var count = 0
    return try Secret(count: Self.largestSize + 1) { count = try file.read(into: $0) }.slice(0..<count)
  }

  func write(_ token: Secret) throws {
    do { try replace(with: token) } catch let cause as StoreError where cause.code != .alreadyExists {
      guard isOurs, cause.isErrno(EACCES, EPERM, EROFS, ENOTDIR) else {
        throw StoreError(.secretNotStored, causedBy: cause)
      }
      // By default the state directory is the key file's, which a service can often only read.
      throw StoreError(
        .secretNotStored,
        causedBy: StoreError(
          cause.code, cause.message, hint: "Choose a state directory that this user can write to.",
          remedies: [.nameStateDirectory], systemCode: cause.systemCode))
    }
  }

  private func replace(with token: Secret) throws {
    let directory = try Directory.creating(path.parentPath, on: system)
    if !isOurs, let old = try directory.status(of: path.lastPathPart),
      try old.kind != .file || (old.size > 0 && read().flatMap(SessionToken.init) == nil)
    {
      throw StoreError(
        .alreadyExists, "\(path) exists, and is not a login token.", hint: "Name another file, or remove it.")
    }
    let temporaryName = ".\(Random.bytes(8).hex).session"
    defer { try? directory.remove(temporaryName) }
    try token.withUnsafeBytes { try directory.open(temporaryName, for: .creating).write($0) }
    try directory.rename(temporaryName, to: path.lastPathPart, replacing: true)
  }

  /// A later login's token stays. So may one that cannot be removed: without its session it opens nothing.
  func remove(ifHolding token: SessionToken) {
    guard !isReadOnly, let held = try? read().flatMap(SessionToken.init), held.text.matches(token.text) else {
      return
    }
    try? Directory(path.parentPath, on: system).remove(path.lastPathPart)
  }
}
