import Foundation
import PowerLossSimulation

// One share of a run of scripts/crash-test: it checks the seeds FIRST, FIRST + STRIDE and so on, until they have
// had POINTS crash points. It goes on after a failure, so that one run finds several.

let numbers: [UInt64] = CommandLine.arguments.dropFirst().compactMap { UInt64($0) }
guard numbers.count == 3 else {
  print("Usage: CrashTest POINTS FIRST STRIDE")
  exit(2)
}
let (goal, firstSeed, stride) = (numbers[0], numbers[1], numbers[2])
let mostFailures: Int = 10
let start: ContinuousClock.Instant = .now
var (seed, points, failures) = (firstSeed, 0, 0)
while true {
  do { points += try Machine.check(Workload(seed: seed)) } catch {
    failures += 1
    FileHandle.standardError.write(Data("\(error)\n\n".utf8))
  }
  guard points < goal, failures < mostFailures else { break }
  seed += stride
}
let seconds: Double = start.duration(to: .now) / .seconds(1)
print(
  "Seeds \(firstSeed) to \(seed) in steps of \(stride): \(points) crash points, \(failures) failed seeds, "
    + "\(Int(seconds)) s, \(Int(Double(points) / seconds)) points/s.")
exit(failures == 0 ? 0 : 1)
