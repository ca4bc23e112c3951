import Synchronization

/// Lets long blocking work notice that its task was cancelled, or that the process was interrupted.
package final class Cancellation: Sendable {
  /// Cancels the work of every thread. Setting it is safe in a signal handler.
  package static let process: Cancellation = Cancellation()

  /// While this is the current one, nothing cancels the work.
  private static let shield: Cancellation = Cancellation()

  @TaskLocal package static var current: Cancellation?

  private let isSet: Atomic<Bool> = Atomic(false)

  package init() {}

  package func cancel() { isSet.store(true, ordering: .relaxed) }
  package func reset() { isSet.store(false, ordering: .relaxed) }
  package var isCancelled: Bool { isSet.load(ordering: .relaxed) }

  /// Runs work that another cancellation than the current task's stops, or none but the process's.
  package static func following<Result>(_ cancellation: Cancellation?, _ work: () throws -> Result) rethrows
    -> Result
  {
    current === cancellation ? try work() : try $current.withValue(cancellation, operation: work)
  }

  /// Runs work that the current task's cancellation must not stop.
  package static func ignoringTask<Result>(_ work: () throws -> Result) rethrows -> Result {
    try following(nil, work)
  }

  /// Runs brief clean-up that must happen even though the process was interrupted.
  package static func ignoringAll<Result>(_ work: () throws -> Result) rethrows -> Result {
    try following(shield, work)
  }

  /// Suspends the task while work that `start` sets off runs elsewhere, and passes its cancellation on.
  package static func suspend<Result: Sendable>(
    _ start: (Cancellation, CheckedContinuation<Result, any Error>) -> Void
  ) async throws -> Result {
    let cancellation = Cancellation()
    return try await withTaskCancellationHandler {
      try await withCheckedThrowingContinuation { start(cancellation, $0) }
    } onCancel: {
      cancellation.cancel()
    }
  }

  /// Call between the steps of long work, where stopping loses nothing.
  package static func check(_ task: Cancellation? = current) throws {
    guard process.isCancelled || task?.isCancelled == true, task !== shield else { return }
    throw StoreError(.cancelled, "The work was interrupted before it finished.", hint: "Run it again.")
  }
}
