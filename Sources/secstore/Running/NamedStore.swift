import FoundationEssentials
import Profiles

/// The store that the flags name. It is opened on first use, and stays open until the program ends.
final class NamedStore: Sendable {
  /// Those of the outermost command, which hold `Flag.opening`.
  let arguments: Arguments

  /// Set while a shell runs, which keeps its session itself.
  let appLock: Locked<AppLock?> = Locked(nil)
  /// Set by a command that passes over the catalog once, and would only fill memory by caching it.
  let limitsCache: Locked<Bool> = Locked(false)
  fileprivate let opened: Locked<SecureStore?> = Locked(nil)

  init(arguments: Arguments) { self.arguments = arguments }

  var directory: URL {
    get throws {
      if let given = arguments.url(.store) { return given }
      // The XDG specification has relative paths ignored.
      let dataHome = ThisProcess.variable("XDG_DATA_HOME").flatMap { $0.hasPrefix("/") ? $0 : nil }
      guard let base = dataHome ?? ThisProcess.variable("HOME").map({ $0 + "/.local/share" }) else {
        throw StoreError.usage(
          "There is no home directory to keep the store in.", hint: "Give --store DIR, or set HOME.")
      }
      return URL(argument: base + "/secstore/default")
    }
  }

  var keyFile: URL? { arguments.url(.keyFile) }

  /// Takes over a store that the command made itself, to close it at the end.
  func adopt(_ store: SecureStore) { opened.withLock { $0 = store } }

  func close() throws { try opened.withLock { $0 }?.close() }
}

extension Context {
  /// The open store. It logs each read before the read returns, and so before anything is printed.
  func store() throws -> SecureStore {
    if let store = namedStore.opened.withLock({ $0 }) { return store }
    let options = try storeOptions()
    let store = try SecureStore.open(at: namedStore.directory, keyFile: namedStore.keyFile, options: options)
    namedStore.adopt(store)
    return store
  }

  /// For the calls that take a place and not an open store.
  func storeOptions() throws -> StoreOptions {
    let arguments = namedStore.arguments
    let isReadOnly = arguments.has(.readOnly)
    var options = StoreOptions(
      isReadOnly: isReadOnly, credentials: credentials, stateDirectory: arguments.url(.stateDirectory),
      logsReads: !isReadOnly, onWarning: messages.warn)
    if let wait = try arguments.seconds(.wait) { options.wait = wait }
    if namedStore.limitsCache.withLock({ $0 }) { options.tuning.pageCacheBytes = 2 << 20 }
    return options
  }

  /// A handler that shows a library call's progress on the terminal.
  func progress(_ activity: String) -> ProgressHandler {
    { [messages] done, total in messages.progress(activity, done: done, of: total) }
  }
}
