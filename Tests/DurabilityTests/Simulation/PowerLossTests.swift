import DiskSimulator
import Foundation
import Primitives
import TestSupport
import Testing

/// `scripts/crash-test` runs the first of these for longer, or for one seed.
struct PowerLossTests {
  private static let shardCount = 2
  private static let syncsWithoutAScript: Set = [
    // It matters only if the anchor lags and the new journal's header is torn as well.
    "retired head",
    // It is part of every `install`, and a repair fsyncs that directory again before it returns.
    "repaired manifest name",
    // It orders the wipe before the commit that ends an erasure, and that commit fsyncs the journal too.
    "wiped journal",
    // It is for release 1, which must find the newer manifest. This version goes by the head.
    "upgraded manifest name",
    // It only leaves less for the checkpoint's own fsync to write.
    "write-back",
  ]

  @Test(arguments: 0..<shardCount) func everyPromiseHoldsAtEveryCrashPoint(shard: Int) throws {
    var (seed, count) = (shard, 0)
    while count < 10_000 / Self.shardCount {
      count += try Machine.check(Workload(seed: UInt64(seed)))
      seed += Self.shardCount
    }
    #expect(seed > Workload.scripts.count)
  }

  @Test func aSeedReplaysTheSameCallsOnTheSameThreads() throws {
    var backgroundCalls = 0
    for seed: UInt64 in 100..<106 {
      let runs = [Machine(Workload(seed: seed)), Machine(Workload(seed: seed))]
      for machine in runs { try machine.run() }
      #expect(runs[0].crashPoints.map(\.call) == runs[1].crashPoints.map(\.call), "seed \(seed)")
      #expect(runs[0].crashPoints.map(\.isInBackground) == runs[1].crashPoints.map(\.isInBackground))
      backgroundCalls += runs[0].crashPoints.count(where: \.isInBackground)
    }
    #expect(backgroundCalls > 0)
  }

  /// Shows both that the simulation can fail, and that the store makes no fsync that it does not need.
  @Test func leavingOutAnyOneSyncBreaksAPromise() throws {
    var workloads: [String: [Workload]] = [:]
    for workload in Workload.scripts.indices.map({ Workload(seed: UInt64($0)) }) {
      let machine = Machine(workload)
      try machine.run()
      for case .fsync(let purpose)? in Set(machine.crashPoints.map(\.call)) {
        workloads[purpose, default: []].append(workload)
      }
    }
    for purpose in Self.syncsWithoutAScript { #expect(workloads.removeValue(forKey: purpose) != nil) }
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
      // The harm shows soonest just after the missing fsync, and when the step has returned.
      let suspects = points.indices.filter { index in
        let recent = points[max(0, index - 12)..<index]
        return points[index].call == nil || recent.contains { $0.call == .fsync(purpose: purpose) }
      }
      for round in 0..<4 {
        for index in suspects.reversed() { try machine.crash(at: index, round: round) }
      }
      // A repair's harm may show only once it has replaced the anchor.
      let steps = Set(points.filter { $0.call == .fsync(purpose: purpose) }.map(\.step))
      for round in 0..<2 where purpose.contains("names of newer") {
        for index in points.indices where steps.contains(points[index].step) {
          try machine.crash(at: index, round: round)
        }
      }
      return nil
    } catch {
      return error
    }
  }
}
