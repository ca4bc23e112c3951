import Primitives
import SecureStorage
import StoreTestSupport
import TestSupport
import Testing

struct SlowDiskTests {
  @Test func neitherCommitsNorLockingWaitForACheckpointThatIsStuck() throws {
    let place = try ScratchStore()
    let (isStuck, release) = (Locked(false), Completion())
    defer { release.finish(.success(())) }
    let store = try place.open { options in
      options.tuning.journalLimitBytes = 256 << 10
      options.fileSystem = RecordingFileSystem { purpose in
        guard purpose == "write-back" else { return }
        isStuck.withLock { $0 = true }
        try? release.wait()
      }
    }
    for number in 0..<40 { try store.save(number, forKey: "key \(number)") }
    try #require(try Deadline(after: .seconds(60)).poll { isStuck.withLock { $0 } })
    try store.save(40, forKey: "key 40")
    try store.lock()
    #expect(try place.use { try $0.keys().count } == 41)
  }
}
