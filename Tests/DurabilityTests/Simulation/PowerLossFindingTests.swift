import Foundation
import Testing

/// What long runs of the simulation have found. A seed means other steps whenever the workload changes, so
/// each finding is also kept as the steps that matter.
struct PowerLossFindingTests {
  private typealias Step = Workload.Step

  @Test(
    arguments: [
      8024, 10_022, 16_001, 17_025, 17_045, 777_165, 888_163, 888_320, 27, 792_910_738, 478_857_124,
      478_857_378, 478_857_433, 306_694_153,
    ] as [UInt64])
  func aSeedThatOnceFailedPasses(
    seed: UInt64
  )
    throws
  {
    #expect(try Machine.check(Workload(seed: seed)) > 0)
  }

  /// The first attempt dies after removing the old anchor, and the second has no room for a new one.
  @Test func anAcceptedRollbackStandsWithoutANewAnchor() throws {
    let steps = [Step(.acceptRollback, .kill, at: "anchor content"), Step(.open, .fullDisk)]
    for seed: UInt64 in 100..<104 {
      let machine = Machine(Workload(steps, seed: seed))
      try machine.run()
      try machine.crash(at: machine.crashPoints.count - 1)
    }
  }

  /// The second attempt sees the first one's commit, which neither could make durable.
  @Test func aDropIsNotTakenForDoneBeforeItIsDurable() throws {
    let steps = [
      Step(.save(2)), Step(.drop, .fail(EIO), at: "commit"),
      Step(.open, .fail(EIO), at: "recovered head name"),
    ]
    for seed: UInt64 in 100..<103 { try Machine.check(Workload(steps, seed: seed)) }
  }

  /// The power fails while the creation clears away what it made.
  @Test(arguments: ["commit", "first head name", "key file name"])
  func aFailedCreationCanBeRepeated(failedSync: String) throws {
    let machine = Machine(Workload([Step(.open, .fail(EIO), at: failedSync)], seed: 100))
    try machine.run()
    for index in machine.crashPoints.indices.suffix(6) {
      for round in 0..<10 { try machine.crash(at: index, round: round) }
    }
  }
}
