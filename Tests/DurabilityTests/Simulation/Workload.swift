import DiskSimulator
import Foundation
import SecureStorage
import TestSupport

/// What a simulated machine does, from the creation of its store on.
struct Workload: Sendable {
  enum Action: Sendable, Equatable {
    /// Only what every action starts with: opening the store, or creating it.
    case open
    case close
    /// One transaction that saves so many records, and deletes some if it saves more than one.
    case save(Int)
    case delete, erase, log, rotate, changeSlots, forgetKeys, destroy
    case kill, losePower
  }

  enum Fault: Sendable, Equatable {
    case kill, losePower, fullDisk
    case fail(Int32)
  }

  struct Step: Sendable {
    let action: Action
    /// Which of two processes acts.
    var process = 0
    var fault: Fault?
    /// The sync that the fault strikes. Without one it strikes a call by chance.
    var sync: String?
    /// How many syncs of that purpose it lets pass first.
    var spared = 0

    init(
      _ action: Action, by process: Int = 0, _ fault: Fault? = nil, at sync: String? = nil, sparing: Int = 0
    ) {
      spared = sparing
      (self.action, self.process, self.fault, self.sync) = (action, process, fault, sync)
    }
  }

  let seed: UInt64
  let steps: [Step]

  /// The seeds below `scripts.count` follow a script; all others draw their steps.
  init(seed: UInt64) {
    self.seed = seed
    var random = SeededGenerator(seed: seed)
    steps = seed < Self.scripts.count ? Self.scripts[Int(seed)] : Self.draw(using: &random)
  }

  var isScripted: Bool { seed < Self.scripts.count }

  /// So small that a dozen records split pages, fill the journal, and make commits stream and spill.
  var tuning: Tuning {
    var tuning = Tuning()
    tuning.pageBytes = 300
    tuning.journalRestingBytes = 32 << 10
    tuning.journalLimitBytes = 40 << 10
    tuning.streamingBytes = 13 << 10
    tuning.largeCommitBytes = 650
    tuning.spillBytes = 800
    tuning.auditBatchBytes = 3000
    tuning.rotationBatchCount = 5
    tuning.syncOneByOneLimit = seed % 4 == 1 ? 2 : 100
    tuning.spareBytes = seed % 3 == 2 ? 0 : 16 << 10
    return tuning
  }

  private static func draw(using random: inout SeededGenerator) -> [Step] {
    let actions: [Action] = [
      .save(1), .save(1), .save(1), .save(1), .save(1), .save(2), .save(2), .save(3), .save(5), .save(12),
      .delete, .delete, .erase, .log, .close, .close, .kill, .losePower, .rotate, .changeSlots, .forgetKeys,
    ]
    let faults: [Fault] = [.kill, .kill, .losePower, .fullDisk, .fail(EIO), .fail(EIO), .fail(ENOSPC)]
    let faultRate = [0.1, 0.3, 0.6][random.below(3)]
    let secondProcessRate = [0, 0.4][random.below(2)]
    return (0..<20).map { _ in
      Step(
        actions[random.below(actions.count)], by: random.chance(secondProcessRate) ? 1 : 0,
        random.chance(faultRate) ? faults[random.below(faults.count)] : nil)
    }
  }
}
