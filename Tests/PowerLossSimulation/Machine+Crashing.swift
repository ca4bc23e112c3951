import DiskSimulator
import Foundation
import TestSupport

extension Machine {
  /// Runs the workload and checks every crash point. Returns their number.
  @discardableResult
  package static func check(_ workload: Workload) throws -> Int {
    let machine = Machine(workload)
    try machine.run()
    for index in machine.crashPoints.indices { try machine.crash(at: index) }
    return machine.crashPoints.count
  }

  /// Checks an image of a crash point, or several when a step has just returned and promises the most.
  /// Each round draws other images.
  package func crash(at index: Int, round: Int = 0) throws {
    let point = crashPoints[index]
    var random = SeededGenerator(seed: workload.seed << 32 ^ UInt64(index) << 8 ^ UInt64(round))
    let count = point.call != nil ? 1 : workload.isScripted ? 16 : 2
    var images = (0..<count).map { _ in point.state.afterPowerLoss(using: &random) }
    if point.call == nil { images.append(point.state.afterLosingEverythingUnsynced) }
    for image in images {
      try explaining(point) {
        try point.promises.check(image, tuning: workload.tuning, isThorough: random.chance(0.1))
      }
    }
  }

  func explaining(_ point: CrashPoint? = nil, _ work: () throws -> Void) throws {
    do { try work() } catch {
      let steps = workload.steps[...(point?.step ?? stepIndex)].map { step in
        "\(step.action) by \(step.process)" + (step.fault.map { " with \($0)" } ?? "")
      }
      let moment =
        point.map { "Power lost \($0.call.map { "before \($0)" } ?? "on return")" } ?? "While running"
      let history = steps.joined(separator: "; ").replacing(/PowerLossSimulation\.[A-Za-z.]*\./, with: "")
      throw BrokenPromise(
        description: """
          \(error)
          \(moment), in the last of: \(history).
          Replay with: scripts/crash-test --seed \(workload.seed)
          """)
    }
  }
}
