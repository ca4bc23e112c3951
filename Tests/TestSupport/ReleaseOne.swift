import Foundation

/// The command of release 1, which `scripts/test` builds from git.
public enum ReleaseOne {
  /// What `SECSTORE_RELEASE_1` names, or else what `scripts/build-release-1` made.
  public static let binary =
    ProcessInfo.processInfo.environment["SECSTORE_RELEASE_1"].flatMap { $0.isEmpty ? nil : URL(filePath: $0) }
    ?? Samples.repository.appending(path: ".build/release-1/secstore")

  /// Whether the binary is there. In CI the answer is always yes, so that a test fails instead of skipping.
  public static let isAvailable = Sandbox.has(binary.path)

  /// Why a test skips or fails without it.
  public static let absence =
    "Release 1 is not at \(binary.path). scripts/test builds it if commit 3aba3e8 is in this clone."
}

extension CommandRunner {
  /// A runner of release 1's binary, with this one's home, store, key file and environment.
  public func releaseOne() throws -> CommandRunner {
    guard FileManager.default.isExecutableFile(atPath: ReleaseOne.binary.path) else {
      throw HarnessFailure(ReleaseOne.absence)
    }
    // Under another name, a script's `secstore` would silently be some other binary.
    guard ReleaseOne.binary.lastPathComponent == "secstore" else {
      throw HarnessFailure("SECSTORE_RELEASE_1 must name a file called secstore.")
    }
    var runner = self
    runner.program = ReleaseOne.binary
    return runner
  }
}
