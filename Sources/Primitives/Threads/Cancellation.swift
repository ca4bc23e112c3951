import Synchronization

/// Lets long blocking work notice that its task was cancelled, or that the process was interrupted.
package final class Cancellation: Sendable {
  /// Cancels the work of every thread. Setting it is safe in a signal handler.
  package static let process: Cancellation = Cancellation()

  @TaskLocal static var current: Cancellation?

  private let isSet: Atomic<Bool> = Atomic(false)

  package func cancel() { isSet.store(true, ordering: .relaxed) }
  package func reset() { isSet.store(false, ordering: .relaxed) }
  package var isCancelled: Bool { isSet.load(ordering: .relaxed) }

  /// Runs work that is done for others too, which the current task's cancellation must not stop.
  package static func ignoringTask<Result>(_ work: () throws -> Result) rethrows -> Result {
    current == nil ? try work() : try $current.withValue(nil, operation: work)
  }

  /// Call between the steps of long work, where stopping loses nothing.
  package static func check() throws {
    guard process.isCancelled || current?.isCancelled == true else { return }
    throw StoreError(.cancelled, "The work was interrupted before it finished.", hint: "Run it again.")
  }
}
