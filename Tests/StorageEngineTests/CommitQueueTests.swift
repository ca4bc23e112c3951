import DiskSimulator
import Primitives
import StorageEngine
import TestSupport
import Testing

struct CommitQueueTests {
  private struct Refusal: Error {}

  @Test(.timeLimit(.minutes(1)), arguments: [false, true])
  func writesThatComeDuringALoneOneCommitWhateverBecomesOfIt(loneWriteFails: Bool) async throws {
    let place = try SimulatedPlace()
    let database = try place.open()
    let (hasBegun, mayEnd, lone) = (Completion(), Completion(), Completion())
    inBackground {
      lone.finish(
        Result {
          try database.writeInGroup { transaction in
            try transaction.put("lone", 9)
            hasBegun.finish(.success(()))
            try mayEnd.wait()
            if loneWriteFails { throw Refusal() }
          }
        })
    }
    try await offload(hasBegun.wait)
    let started = Locked(0)
    try await withThrowingTaskGroup { group in
      for number in 0..<4 {
        group.addTask {
          started.withLock { $0 += 1 }
          do {
            try await database.writeInGroup { transaction in
              try transaction.put("\(number)", number)
              if number == 2 { throw Refusal() }
            }
            #expect(number != 2)
          } catch is Refusal { #expect(number == 2) }
        }
      }
      repeat { try await Task.sleep(for: .milliseconds(20)) } while started.withLock({ $0 < 4 })
      mayEnd.finish(.success(()))
      try await group.waitForAll()
    }
    #expect(try await offload { (try? lone.wait()) == nil } == loneWriteFails)
    var expected = ["0": 0, "1": 1, "3": 3]
    if !loneWriteFails { expected["lone"] = 9 }
    #expect(try place.afterPowerLoss().use { try $0.numbers() } == expected)
    database.close()
  }
}
