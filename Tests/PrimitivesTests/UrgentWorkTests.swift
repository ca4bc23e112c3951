import Primitives
import Testing

struct UrgentWorkTests {
  @Test(.timeLimit(.minutes(1))) func urgentWorkRunsWhileEveryWorkerIsBusy() async throws {
    let (release, started) = (Completion(), Locked(0))
    try await withThrowingTaskGroup(of: Void.self) { group in
      for _ in 0..<200 {
        group.addTask {
          try await offload {
            started.withLock { $0 += 1 }
            try release.wait()
          }
        }
      }
      while started.withLock({ $0 }) < 100 { try await Task.sleep(for: .milliseconds(1)) }
      try await Task.sleep(for: .milliseconds(50))
      #expect(started.withLock { $0 } < 200)
      try await offloadUrgently { release.finish(.success(())) }
      try await group.waitForAll()
    }
  }
}
