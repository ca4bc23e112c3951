import Foundation
import Primitives

// What libFuzzer calls. `scripts/fuzz` names the target, and the directory for its seeds.

private let environment = ProcessInfo.processInfo.environment
private let target = FuzzTarget.all.first { $0.name == environment["SECSTORE_FUZZ_TARGET"] }

@_cdecl("LLVMFuzzerInitialize")
package func writeSeeds(_: UnsafeRawPointer, _: UnsafeRawPointer) -> CInt {
  guard let seeds = try? target?.seeds(), let corpus = environment["SECSTORE_FUZZ_CORPUS"] else { exit(2) }
  for (index, seed) in seeds.enumerated() {
    guard FileManager.default.createFile(atPath: "\(corpus)/seed-\(index)", contents: Data(seed)) else {
      exit(2)
    }
  }
  return 0
}

@_cdecl("LLVMFuzzerTestOneInput")
package func testOneInput(_ start: UnsafeRawPointer?, _ count: Int) -> CInt {
  do { _ = try target?.accepts(Bytes(UnsafeRawBufferPointer(start: start, count: count))) } catch { abort() }
  return 0
}
