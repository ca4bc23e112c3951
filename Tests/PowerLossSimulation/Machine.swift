import DiskSimulator
import Foundation
import Primitives
import SecureStorage
import TestSupport

/// A moment at which the power could fail.
package struct CrashPoint {
  let state: DiskState
  let promises: Promises
  package let step: Int
  /// The call that was about to be made; nil once the step has returned.
  package let call: SimulatedDisk.Call?
  /// Whether a second thread was making it.
  package let isInBackground: Bool
}

/// Runs a workload on a simulated disk, keeps the model of what was acknowledged, and notes a crash point at
/// each call that changes the disk. Calls that only read leave the same images as the next that does.
package final class Machine {
  struct Handle {
    let process: SimulatedProcess
    let store: SecureStore
  }

  let workload: Workload
  package private(set) var crashPoints: [CrashPoint] = []
  /// The index of the current step.
  private(set) var stepIndex: Int = 0
  private(set) var disk: SimulatedDisk = SimulatedDisk()
  var promises: Promises = Promises()
  var random: SeededGenerator
  var handles: [Int: Handle] = [:]
  /// What a store restored from the last backup would owe.
  var lastBackup: Promises?

  private let skippedFsync: String?
  private let warnings: Locked<[StoreError]> = Locked([])
  private var pendingFault: Workload.Fault?
  private var faultRate: Double = 0
  private var freeBlocks: Int?
  private var notesCrashPoints: Bool = true
  /// Apart from `random`, since the store's readers run on several threads.
  private var shortReads: SeededGenerator

  package init(_ workload: Workload, skippingSync skippedFsync: String? = nil) {
    self.workload = workload
    self.skippedFsync = skippedFsync
    random = SeededGenerator(seed: ~workload.seed)
    shortReads = SeededGenerator(seed: workload.seed)
  }

  deinit { stop() }

  var options: StoreOptions {
    var options = StoreOptions { [warnings] warning in
      // After a repair every erasure rightly gives the first, and the second is a notice.
      if ![.droppedFilesRemain, .formatUpgraded].contains(warning.code) {
        warnings.withLock { $0.append(warning) }
      }
    }
    options.tuning = workload.tuning
    // With the times go the lengths of audit entries, and with those the calls that a seed leads to.
    options.clock = ManualClock()
    return options
  }

  var hasWarnings: Bool { warnings.withLock { !$0.isEmpty } }

  package func run() throws {
    start(from: DiskState())
    for (index, step) in workload.steps.enumerated() {
      stepIndex = index
      try explaining { try take(step) }
      noteCrashPoint(before: nil)
    }
  }

  /// Kills every process, and goes on with another disk.
  func start(from state: DiskState) {
    stop()
    disk = SimulatedDisk(state, seed: random.next(), syncsInBulk: workload.syncsInBulk)
    disk.limitSpace(toBlocks: freeBlocks)
    disk.intercept { [unowned self] in decide($0) }
    disk.interceptLookups { [unowned self] in decide($0) }
  }

  /// Sets the scene for a step, and saves the step's fault for what follows. Other steps test these calls,
  /// so they are no crash points.
  func preparing<Result>(_ work: () throws -> Result) rethrows -> Result {
    let saved = (pendingFault, freeBlocks)
    (pendingFault, freeBlocks, notesCrashPoints) = (nil, nil, false)
    disk.limitSpace(toBlocks: nil)
    defer {
      (pendingFault, freeBlocks, notesCrashPoints) = (saved.0, saved.1, true)
      disk.limitSpace(toBlocks: freeBlocks)
    }
    return try work()
  }

  private func stop() {
    disk.intercept { _ in .proceed }
    disk.interceptLookups { _ in .proceed }
    for handle in handles.values { handle.process.kill() }
    // What the killed handles say as they are released reaches nobody.
    let earlier = warnings.withLock { $0 }
    handles = [:]
    warnings.withLock { $0 = earlier }
  }

  private func take(_ step: Workload.Step) throws {
    warnings.withLock { $0 = [] }
    pendingFault = step.fault == .fullDisk ? nil : step.fault
    faultRate = [0.02, 0.06, 0.2][random.below(3)]
    freeBlocks = step.fault == .fullDisk ? [0, 0, 1, 4][random.below(4)] : nil
    disk.limitSpace(toBlocks: freeBlocks)
    var failure: StoreError?
    let (firstDisk, earlierReports) = (disk, disk.lateReportCount)
    do { try perform(step) } catch let error as StoreError { failure = error }
    if disk.hasBackgroundWork {
      noteCrashPoint(before: nil)
      disk.finishBackgroundWork()
    }
    let wasStruck = step.fault != nil && pendingFault == nil
    (pendingFault, freeBlocks) = (nil, nil)
    disk.limitSpace(toBlocks: nil)
    try BrokenPromise.unless(
      step.fsync == nil || wasStruck || skippedFsync != nil, "The script's sync was never made.")

    let trouble = warnings.withLock { $0 } + [failure].compactMap { $0 }
    let wasToldLate = firstDisk.lateReportCount > earlierReports
    try BrokenPromise.unless(wasStruck || wasToldLate || trouble.isEmpty, "Without a fault: \(trouble)")
    if wasStruck, step.fault != .kill, step.fault != .losePower {
      try BrokenPromise.unless(
        trouble.allSatisfy { $0.code.category == .system || $0.systemCode == EIO },
        "A false alarm: \(trouble)")
    }
    if step.action == .losePower || (wasStruck && step.fault == .losePower) {
      start(from: disk.state.afterPowerLoss(using: &random))
    } else if wasToldLate, step.action == .burst {
      for process in handles.keys.sorted() { try handles.removeValue(forKey: process)?.store.close() }
    } else if trouble.contains(where: { $0.code == .syncFailed })
      || handles[step.process]?.process.isDead == true
    {
      try handles.removeValue(forKey: step.process)?.store.close()
    }
  }

  private func noteCrashPoint(before call: SimulatedDisk.Call?) {
    guard notesCrashPoints else { return }
    crashPoints.append(
      CrashPoint(
        state: disk.state, promises: promises, step: stepIndex, call: call,
        isInBackground: disk.isInBackground))
  }

  private func decide(_ call: SimulatedDisk.Call) -> SimulatedDisk.Outcome {
    noteCrashPoint(before: call)
    let purpose: String? = if case .fsync(let purpose) = call { purpose } else { nil }
    if let purpose, purpose == skippedFsync { return .skip }
    guard let fault = pendingFault, fault != .readError else { return .proceed }
    let step = workload.steps[stepIndex]
    let isStruck =
      step.fsync == nil
      ? random.chance(faultRate * (purpose == nil ? 1 : 2))
      : step.fsync == purpose && crashPoints.count { $0.step == stepIndex && $0.call == call } > step.spared
    guard isStruck else { return .proceed }
    pendingFault = nil
    if case .fail(let code) = fault { return .fail(code) }
    return .kill
  }

  private func decide(_ lookup: SimulatedDisk.Lookup) -> SimulatedDisk.LookupOutcome {
    if pendingFault == .readError {
      // No read is short meanwhile, so the number of calls, and with it the one that fails, follows the seed.
      guard random.chance(faultRate / 2) else { return .proceed }
      pendingFault = nil
      return .fail(EIO)
    }
    guard case .read(let count) = lookup, count > 1, shortReads.chance(0.2) else { return .proceed }
    return .short(shortReads.below(count))
  }
}
