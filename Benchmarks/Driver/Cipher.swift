import Foundation
import Primitives

extension Workload {
  /// Seconds for the cipher alone. It is the one measurement that reaches below the public API.
  func seal(thenOpen: Bool) throws -> Double {
    let key = try SealingKey(.random(count: 32))
    let plaintext = Bytes(document(0))
    let box = key.seal(plaintext, associatedData: [])
    let stopwatch = Stopwatch()
    for _ in 0..<operations {
      let output = thenOpen ? key.open(box, associatedData: []) : key.seal(plaintext, associatedData: [])
      try require(output != nil)
    }
    return stopwatch.seconds / Double(operations)
  }
}
