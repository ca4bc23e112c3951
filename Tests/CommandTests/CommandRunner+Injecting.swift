import Foundation
import TestSupport

extension CommandRunner {
  /// A runner under which strace makes calls on these paths fail, as `fault` says: `fsync:error=EIO`.
  func injecting(_ fault: String, at paths: String...) -> CommandRunner {
    var traced = self
    traced.wrapper =
      ["strace", "-f", "-o", scratch["trace"].path, "-e", "inject=\(fault)"] + paths.flatMap { ["-P", $0] }
    return traced
  }

  /// Whether the last command under `injecting` met its fault.
  var wasFaultInjected: Bool {
    get throws { try String(contentsOf: scratch["trace"], encoding: .utf8).contains("(INJECTED)") }
  }
}
