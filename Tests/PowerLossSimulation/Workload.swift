import DiskSimulator
import Foundation
import SecureStorage
import TestSupport

/// What a simulated machine does, from the creation of its store on.
///
/// A new kind of step takes a case of `Action`, a place in `draw`, and a method that `Machine.perform` calls.
package struct Workload: Sendable {
  package enum Action: Sendable, Equatable {
    /// Only what every action starts with: opening the store, or creating it.
    case open
    case close
    /// One transaction that saves so many records, and deletes some if it saves more than one.
    case save(Int, of: Owner = .nobody)
    /// So many commits in a row that a checkpoint is prepared beside them, some by the other process.
    case burst
    case delete(of: Owner = .nobody)
    case erase(of: Owner = .nobody)
    case eraseOwner(Owner)
    /// Adds the index, or removes it if it is there.
    case changeIndex
    case saveFile(isLarge: Bool = false)
    case deleteFile, eraseFile
    case keepHistory(String)
    case upgradeFormat
    case log, rotate, changeSlots, forgetKeys, destroy
    case backUp
    /// Restores the last backup on a new machine.
    case restore
    case rebuild(after: Damage)
    /// Damages a record, and drops it.
    case drop
    /// Copies an older state of the store over it, and accepts that.
    case acceptRollback
    case kill, losePower
    /// The kernel fails to write what waits for the disk, and tells another program first.
    case failWriteBack
  }

  /// What happens to the store before a rebuild.
  package enum Damage: Sendable, Equatable {
    case nothing, lostHead, lostPage, lostManifest
    /// The power fails while the journal holds the last commits.
    case powerLoss
  }

  package enum Fault: Sendable, Equatable {
    case kill, losePower, fullDisk
    /// A call that changes the disk fails with this number.
    case fail(Int32)
    /// A call that only reads fails with `EIO`.
    case readError
  }

  package struct Step: Sendable {
    let action: Action
    /// Which of two processes acts.
    let process: Int
    let fault: Fault?
    /// The fsync that the fault strikes. Without one it strikes a call by chance.
    let fsync: String?
    /// How many fsyncs of that purpose it lets pass first.
    let spared: Int

    package init(
      _ action: Action, by process: Int = 0, _ fault: Fault? = nil, at fsync: String? = nil, sparing: Int = 0
    ) {
      (self.action, self.process, self.fault, self.fsync, spared) = (action, process, fault, fsync, sparing)
    }
  }

  package let seed: UInt64
  let steps: [Step]

  /// The seeds below `scripts.count` follow a script; all others draw their steps.
  package init(seed: UInt64) {
    var random = SeededGenerator(seed: seed)
    self.init(seed < Self.scripts.count ? Self.scripts[Int(seed)] : Self.draw(using: &random), seed: seed)
  }

  package init(_ steps: [Step], seed: UInt64) {
    self.seed = seed
    self.steps = steps
  }

  var isScripted: Bool { seed < Self.scripts.count }

  /// Otherwise an fsync of the whole file system does nothing, as on FUSE.
  var syncsInBulk: Bool { seed % 8 != 5 }

  /// So small that a dozen records split pages, fill the journal, and make commits stream and spill.
  var tuning: Tuning {
    var tuning = Tuning()
    tuning.pageBytes = 300
    tuning.journalRestingBytes = 32 << 10
    tuning.journalLimitBytes = 40 << 10
    tuning.unpreparedJournalBytes = seed % 2 == 0 ? 0 : 16 << 10
    tuning.streamingBytes = 13 << 10
    tuning.backgroundWriteBytes = [8 << 10, 1, 8 << 10, 1, .max][Int(seed % 5)]
    tuning.largeCommitBytes = 650
    tuning.spillBytes = 800
    tuning.auditBatchBytes = 3000
    tuning.rotationBatchCount = 5
    tuning.uploadBatchCount = 1
    let needsBulk = isScripted && steps.contains { $0.action == .failWriteBack }
    tuning.fsyncOneByOneLimit = seed % 4 == 1 || needsBulk ? 2 : 100
    tuning.spareBytes = seed % 3 == 2 ? 0 : 16 << 10
    return tuning
  }

  private static func draw(using random: inout SeededGenerator) -> [Step] {
    let everyday: [Action] =
      [
        .save(1), .save(1), .save(1), .save(1, of: .ada), .save(1, of: .ben), .save(2), .save(2, of: .ada),
        .save(3),
        .save(4, of: .ben), .save(5), .save(12), .delete(), .delete(of: .ada), .erase(), .erase(of: .ben),
        .eraseOwner(.ada), .changeIndex, .changeIndex, .log, .close, .close, .kill, .losePower, .rotate,
        .changeSlots, .forgetKeys, .backUp, .upgradeFormat, .saveFile(), .saveFile(), .saveFile(),
        .deleteFile, .eraseFile, .burst, .burst, .burst, .failWriteBack,
      ] + String.historyPrefixes.map(Action.keepHistory)
    let rescues: [Action] = [
      .restore, .restore, .drop, .drop, .acceptRollback, .acceptRollback, .rebuild(after: .nothing),
      .rebuild(after: .lostHead), .rebuild(after: .lostPage), .rebuild(after: .lostManifest),
      .rebuild(after: .powerLoss),
    ]
    let faults: [Fault] = [
      .kill, .kill, .losePower, .fullDisk, .fail(EIO), .fail(EIO), .fail(ENOSPC), .readError, .readError,
    ]
    let faultRate = [0.1, 0.3, 0.6][random.below(3)]
    let rescueRate = [0, 0.05, 0.15][random.below(3)]
    let secondProcessRate = [0, 0.4][random.below(2)]
    return (0..<20).map { _ in
      let actions = random.chance(rescueRate) ? rescues : everyday
      return Step(
        actions[random.below(actions.count)], by: random.chance(secondProcessRate) ? 1 : 0,
        random.chance(faultRate) ? faults[random.below(faults.count)] : nil)
    }
  }
}
