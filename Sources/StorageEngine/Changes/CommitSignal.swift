import FoundationEssentials
import Glibc
import Primitives

/// Tells a handle's change feeds that there may be something new. Every commit of every process writes
/// the lock file, so one watch on that serves them all, and exists only while someone listens.
final class CommitSignal: Sendable {
  fileprivate struct State {
    var listeners: [UUID: @Sendable () -> Void] = [:]
    var watch: FileWatch?
  }

  fileprivate let state: Locked<State> = Locked(State())

  /// `wake` runs on any thread, and must be quick.
  func listen(in layout: Layout, _ wake: @escaping @Sendable () -> Void) throws -> CommitListener {
    let listener = CommitListener(self)
    let path = layout.catalog.path(of: LockFile.fileName)
    try state.withLock { state in
      do throws(Errno) {
        if state.watch == nil {
          state.watch = try layout.catalog.system.watch(path) { [weak self] in self?.send() }
        }
      } catch  where [ENOSPC, EMFILE].contains(error.code) {
        throw StoreError(
          .systemFailure, "The system allows no more watches on files.",
          hint: "Raise fs.inotify.max_user_instances and max_user_watches.", systemCode: error.code)
      } catch {
        throw StoreError(error, trying: "watch \(path)")
      }
      state.listeners[listener.id] = wake
    }
    return listener
  }

  func send() { for wake in state.withLock({ Array($0.listeners.values) }) { wake() } }
}

/// Listens for commits until it is released.
package final class CommitListener: Sendable {
  private let signal: CommitSignal
  fileprivate let id: UUID = UUID()

  fileprivate init(_ signal: CommitSignal) { self.signal = signal }

  deinit {
    signal.state.withLock { state in
      state.listeners[id] = nil
      if state.listeners.isEmpty { state.watch = nil }
    }
  }
}
