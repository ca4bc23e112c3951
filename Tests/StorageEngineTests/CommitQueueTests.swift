import DiskSimulator
import Primitives
import StorageEngine
import TestSupport
import Testing

struct CommitQueueTests {
  private struct Refusal: Error {}

  /// Whether the write committed.
  private func outcome(of write: Completion) throws -> Bool {
    try #require(write.wait(until: Deadline(after: .seconds(60))), "Nobody led the write.")
    do { try write.wait() } catch is Refusal { return false }
    return true
  }

  @Test(arguments: [false, true])
  func writesThatComeDuringALoneOneCommitWhateverBecomesOfIt(loneWriteFails: Bool) throws {
    let place = try SimulatedPlace()
    let database = try place.open()
    defer { database.close() }
    let started = Locked(0)
    let followers = (0..<4).map { _ in Completion() }
    let lone = Result {
      try database.writeInGroup { transaction in
        try transaction.put("lone", 9)
        for (number, follower) in followers.enumerated() {
          inBackground {
            started.withLock { $0 += 1 }
            follower.finish(
              Result {
                try database.writeInGroup { transaction in
                  try transaction.put("\(number)", number)
                  if number == 2 { throw Refusal() }
                }
              })
          }
        }
        _ = try Deadline(after: .seconds(60)).poll { started.withLock { $0 == followers.count } }
        #expect(!followers[0].wait(until: Deadline(after: .milliseconds(50))))
        if loneWriteFails { throw Refusal() }
      }
    }
    #expect(((try? lone.get()) == nil) == loneWriteFails)
    #expect(try followers.map(outcome) == [true, true, false, true])
    var expected = ["0": 0, "1": 1, "3": 3]
    if !loneWriteFails { expected["lone"] = 9 }
    #expect(try place.afterPowerLoss().use { try $0.numbers() } == expected)
  }
}
