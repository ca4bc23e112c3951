/// Like `offload`, for wiping keys: it neither queues behind other work, nor stops when its task is cancelled,
/// as that of a screen that is going away often is.
package func offloadUrgently(_ work: @escaping @Sendable () throws -> Void) async throws {
  try await withCheckedThrowingContinuation { continuation in
    inBackground { continuation.resume(with: Result { try Cancellation.ignoringTask(work) }) }
  }
}
