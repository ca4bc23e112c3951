import DiskSimulator
import Foundation
import Primitives
import TestSupport
import Testing

/// `scripts/crash-test` runs the first of these for longer, or for one seed.
struct PowerLossTests {
  private static let shardCount = 2

  private static func setting(_ name: String) -> Int? {
    ProcessInfo.processInfo.environment["SECSTORE_CRASH_\(name)"].flatMap { Int($0) }
  }

  @Test(arguments: 0..<shardCount) func everyPromiseHoldsAtEveryCrashPoint(shard: Int) throws {
    let goal = (Self.setting("POINTS") ?? 10_000) / Self.shardCount
    let firstSeed = Self.setting("SEED") ?? 0
    var (seed, count) = (firstSeed + shard, 0)
    // A goal of no points replays the one seed.
    while count < goal || seed == firstSeed {
      let machine = Machine(Workload(seed: UInt64(seed)))
      try machine.explaining { try machine.run() }
      for index in machine.crashPoints.indices { try machine.crash(at: index) }
      count += machine.crashPoints.count
      seed += Self.shardCount
    }
    print("Checked \(count) crash points, in every other seed from \(firstSeed + shard) to before \(seed).")
  }

  @Test func aSeedReplaysTheSameCalls() throws {
    for seed: UInt64 in [100, 101] {
      let runs = [Machine(Workload(seed: seed)), Machine(Workload(seed: seed))]
      for machine in runs { try machine.run() }
      #expect(runs[0].crashPoints.map(\.call) == runs[1].crashPoints.map(\.call))
    }
  }

  /// Shows both that the simulation can fail, and that the store makes no sync that it does not need.
  @Test func leavingOutAnyOneSyncBreaksAPromise() throws {
    var workloads: [String: [Workload]] = [:]
    for workload in Workload.scripts.indices.map({ Workload(seed: UInt64($0)) }) {
      let machine = Machine(workload)
      try machine.explaining { try machine.run() }
      for case .sync(let purpose)? in Set(machine.crashPoints.map(\.call)) {
        workloads[purpose, default: []].append(workload)
      }
    }
    for (purpose, workloads) in workloads.sorted(by: { $0.key < $1.key }) {
      let found = workloads.lazy.compactMap { Self.brokenPromise(in: $0, without: purpose) }.first
      #expect(found != nil, "No promise needs the sync \"\(purpose)\".")
      print("Without the sync \"\(purpose)\": \(found.map { "\($0)".prefix { $0 != "." } } ?? "nothing")")
    }
  }

  private static func brokenPromise(in workload: Workload, without purpose: String) -> (any Error)? {
    let machine = Machine(workload, skippingSync: purpose)
    do {
      try machine.run()
      let points = machine.crashPoints
      // The harm shows soonest just after the missing sync, and when the step has returned.
      let suspects = points.indices.filter { index in
        let recent = points[max(0, index - 12)..<index]
        return points[index].call == nil || recent.contains { $0.call == .sync(purpose: purpose) }
      }
      for round in 0..<4 {
        for index in suspects.reversed() { try machine.crash(at: index, round: round) }
      }
      return nil
    } catch {
      return error
    }
  }
}

extension Machine {
  /// Checks an image of a crash point, or several when a step has just returned and promises the most.
  fileprivate func crash(at index: Int, round: Int = 0) throws {
    let point = crashPoints[index]
    var random = SeededGenerator(seed: workload.seed << 32 ^ UInt64(index) << 8 ^ UInt64(round))
    let count = point.call != nil ? 1 : workload.isScripted ? 16 : 2
    var images = (0..<count).map { _ in point.state.afterPowerLoss(using: &random) }
    if point.call == nil { images.append(point.state.afterLosingEverythingUnsynced) }
    for image in images {
      try explaining(point) {
        try point.promises.check(image, tuning: workload.tuning, writing: random.chance(0.1))
      }
    }
  }

  fileprivate func explaining(_ point: CrashPoint? = nil, _ work: () throws -> Void) throws {
    do { try work() } catch {
      let steps = workload.steps[...(point?.step ?? stepIndex)].map { step in
        "\(step.action) by \(step.process)" + (step.fault.map { " with \($0)" } ?? "")
      }
      let moment =
        point.map { "Power lost \($0.call.map { "before \($0)" } ?? "on return")" } ?? "While running"
      throw BrokenPromise(
        description: """
          \(error)
          \(moment), in the last of: \(steps.joined(separator: "; ")).
          Replay with: scripts/crash-test --seed \(workload.seed)
          """)
    }
  }
}
