import DiskSimulator
import Foundation
import Primitives
import SecureStorage
import TestSupport

/// A moment at which the power could fail.
struct CrashPoint {
  let state: DiskState
  let promises: Promises
  let step: Int
  /// The call that was about to be made; nil once the step has returned.
  let call: SimulatedDisk.Call?
}

/// Runs a workload on a simulated disk, keeps the model of what was acknowledged, and notes a crash point at
/// each call that changes the disk. Calls that only read leave the same images as the next that does.
final class Machine {
  struct Handle {
    let process: SimulatedProcess
    let store: SecureStore
  }

  let workload: Workload
  private(set) var crashPoints: [CrashPoint] = []
  /// The index of the current step.
  private(set) var stepIndex = 0
  private(set) var disk = SimulatedDisk()
  var promises = Promises()
  var random: SeededGenerator
  var handles: [Int: Handle] = [:]

  private let skippedSync: String?
  private let warnings = Locked<[StoreError]>([])
  private var pendingFault: Workload.Fault?
  private var faultRate = 0.0

  init(_ workload: Workload, skippingSync skippedSync: String? = nil) {
    self.workload = workload
    self.skippedSync = skippedSync
    random = SeededGenerator(seed: ~workload.seed)
  }

  deinit { disk.intercept { _ in .proceed } }

  var options: StoreOptions {
    var options = StoreOptions { [warnings] warning in warnings.withLock { $0.append(warning) } }
    options.tuning = workload.tuning
    // With the times go the lengths of audit entries, and with those the calls that a seed leads to.
    options.clock = ManualClock()
    return options
  }

  var hasWarnings: Bool { warnings.withLock { !$0.isEmpty } }

  func run() throws {
    start(from: DiskState())
    for (index, step) in workload.steps.enumerated() {
      stepIndex = index
      try take(step)
      crashPoints.append(CrashPoint(state: disk.state, promises: promises, step: index, call: nil))
    }
  }

  private func take(_ step: Workload.Step) throws {
    warnings.withLock { $0 = [] }
    pendingFault = step.fault == .fullDisk ? nil : step.fault
    faultRate = [0.02, 0.06, 0.2][random.below(3)]
    disk.limitSpace(toBlocks: step.fault == .fullDisk ? [0, 0, 1, 4][random.below(4)] : nil)
    var failure: StoreError?
    do { try perform(step) } catch let error as StoreError { failure = error }
    let wasStruck = step.fault != nil && pendingFault == nil
    pendingFault = nil
    disk.limitSpace(toBlocks: nil)
    try BrokenPromise.unless(
      step.sync == nil || wasStruck || skippedSync != nil, "The script's sync was never made.")

    let trouble = warnings.withLock { $0 } + [failure].compactMap { $0 }
    try BrokenPromise.unless(wasStruck || trouble.isEmpty, "Without a fault: \(trouble)")
    if wasStruck, step.fault != .kill, step.fault != .losePower {
      try BrokenPromise.unless(
        trouble.allSatisfy { $0.code.category == .system }, "A false alarm: \(trouble)")
    }
    if step.action == .losePower || (wasStruck && step.fault == .losePower) {
      start(from: disk.state.afterPowerLoss(using: &random))
    } else if trouble.contains(where: { $0.code == .syncFailed })
      || handles[step.process]?.process.isDead == true
    {
      try handles.removeValue(forKey: step.process)?.store.close()
    }
  }

  private func start(from state: DiskState) {
    for handle in handles.values { handle.process.kill() }
    handles = [:]
    disk = SimulatedDisk(state, seed: random.next())
    disk.intercept { [unowned self] in decide($0) }
  }

  private func decide(_ call: SimulatedDisk.Call) -> SimulatedDisk.Outcome {
    crashPoints.append(CrashPoint(state: disk.state, promises: promises, step: stepIndex, call: call))
    let purpose: String? = if case .sync(let purpose) = call { purpose } else { nil }
    if let purpose, purpose == skippedSync { return .skip }
    guard let fault = pendingFault else { return .proceed }
    let step = workload.steps[stepIndex]
    let isStruck =
      step.sync == nil
      ? random.chance(faultRate * (purpose == nil ? 1 : 2))
      : step.sync == purpose && crashPoints.count { $0.step == stepIndex && $0.call == call } > step.spared
    guard isStruck else { return .proceed }
    pendingFault = nil
    if case .fail(let code) = fault { return .fail(code) }
    return .kill
  }
}
