import Foundation
import SecureStorage
import StoreTestSupport
import Testing

/// Pruning a log that was written, or is read, under a wrong clock.
@Suite struct MisdatedEntryTests {
  /// Logs so many entries on each day in turn, then prunes. Gives the days that are left, and the warnings.
  private func prune(_ runs: [(day: Int, count: Int)], before cutoff: Int, today: Int) throws -> (
    days: Set<String>, warnings: String
  ) {
    let (clock, warnings) = (ManualClock(now: AuditedStore.day(runs[0].day)), Locked<[String]>([]))
    var place = try ScratchStore(tuning: .tiny)
    place.options.clock = clock
    place.options.onWarning = { warning in warnings.withLock { $0.append(warning.message) } }
    try place.use { store in
      for run in runs {
        clock.now = AuditedStore.day(run.day)
        try store.transaction {
          for _ in 0..<run.count { try $0.log(AuditEvent("visit", keys: ["\(run.day)"])) }
        }
      }
    }
    clock.now = AuditedStore.day(today)
    return try place.use { store in
      try store.pruneAudit(before: AuditedStore.day(cutoff), archivingTo: nil)
      #expect(try store.verifyAudit().problems == [])
      return (Set(try store.auditEntries().flatMap(\.keys)), warnings.withLock { $0.joined() })
    }
  }

  @Test(arguments: [1, 80]) func futureEntriesGoWithTheOldOnesAfterThem(count: Int) throws {
    let left = try prune([(0, 3), (5000, count), (1, 80), (9, 80)], before: 5, today: 10)
    #expect(left.days.subtracting(["1"]) == ["9"])
    #expect(left.warnings.contains("entry 5 is dated 2040") && left.warnings.contains("was pruned"))
  }

  @Test func futureEntriesStayIfOnlyRecentOnesFollow() throws {
    let left = try prune([(0, 80), (5000, 80), (9, 80)], before: 5, today: 10)
    #expect(left.days.isSuperset(of: ["5000", "9"]) && left.warnings.contains("was kept"))
  }

  @Test func aRecentEntryBeforeOldOnesIsKeptAndNamed() throws {
    let left = try prune([(0, 1), (8, 1), (1, 80), (9, 80)], before: 5, today: 10)
    #expect(left.days.contains("8") && left.warnings.contains("entry 3 is dated"))
  }

  @Test func aClockThatFellBackPrunesNothingRecent() throws {
    let left = try prune([(8, 80), (-9000, 80)], before: 5, today: -9000)
    #expect(left.days == ["8", "-9000"] && left.warnings.contains("was kept"))
  }

  @Test func aLogInOrderDrawsNoWarning() throws {
    let left = try prune([(0, 80), (1, 80), (9, 80)], before: 5, today: 10)
    #expect(!left.days.contains("0") && left.warnings == "")
  }
}
