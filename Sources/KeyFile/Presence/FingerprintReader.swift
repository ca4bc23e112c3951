import FoundationEssentials
import Primitives

/// The presence check of fprintd, for the fingers that the current Unix user has enrolled.
public struct FingerprintReader: PresenceCheck {
  private let prompt: @Sendable (String) -> Void
  /// Nil for this process's own.
  package var environment: [String: String]?
  package var timeLimit: Duration = .seconds(30)

  /// Makes the check. A reader shows nothing by itself, so `prompt` is given a sentence to show.
  public init(prompt: @escaping @Sendable (String) -> Void = { _ in }) { self.prompt = prompt }

  /// A digest of which fingers are enrolled on which readers.
  public func enrolment() throws -> Data {
    let outcome = try run("fprintd-list", [SystemIdentity.login])
    guard outcome.status == 0 else { throw Self.failure(outcome.lines) }
    var reader: Substring = ""
    var fingers: [String] = []
    for line in outcome.lines {
      if line.hasPrefix("Fingerprints for user") { reader = line }
      if line.hasPrefix(" - #"), let finger = line.split(separator: " ").last {
        fingers.append("\(reader) \(finger)")
      }
    }
    guard !fingers.isEmpty else { throw Self.notEnrolled }
    return Data(SHA256.hash(Bytes(fingers.sorted().joined(separator: "\n").utf8)))
  }

  /// Waits up to 30 seconds for a finger.
  public func verify(reason: String) throws -> Bool {
    // No one is asked to touch a reader that is not there.
    _ = try enrolment()
    prompt("Touch the fingerprint reader to \(reason).")
    let outcome = try run("fprintd-verify", ["-f", "any", SystemIdentity.login])
    if outcome.status == 0 && outcome.lines.contains("Verify result: verify-match (done)") { return true }
    if outcome.lines.contains("Verify result: verify-no-match (done)") { return false }
    throw Self.failure(outcome.lines)
  }

  private func run(_ program: String, _ arguments: [String]) throws -> (status: Int32, lines: [Substring]) {
    let tool = Subprocess(
      program, providedBy: "fprintd", timeLimit: timeLimit,
      environment: environment ?? ProcessInfo.processInfo.environment)
    do {
      let outcome = try tool.run(arguments)
      let text = outcome.errors + "\n" + String(decoding: outcome.output, as: UTF8.self)
      return (outcome.status, text.split(separator: "\n"))
    } catch  where error.has(.toolTimedOut) {
      throw StoreError(
        .presenceUnavailable, "The fingerprint reader gave no answer in time.",
        hint: "Touch the reader when asked, and check that fprintd is running.")
    } catch let error as StoreError where error.code == .toolMissing {
      throw StoreError(wrapping: error, code: .presenceUnavailable)
    }
  }

  private static let notEnrolled: StoreError = StoreError(
    .presenceUnavailable, "No fingerprint is enrolled for this Unix user.",
    hint: "Enrol one with fprintd-enroll.")

  private static func failure(_ lines: [Substring]) -> StoreError {
    if lines.contains(where: { $0.contains("NoEnrolledPrints") }) { return notEnrolled }
    if lines.contains(where: { $0.contains("No devices available") }) {
      return StoreError(
        .presenceUnavailable, "There is no fingerprint reader.", hint: "Connect one that fprintd supports.")
    }
    return StoreError(
      .presenceUnavailable, "The fingerprint service failed (\(lines.last?.printable ?? "no answer")).",
      hint: "Check that fprintd is running and that the reader is connected.")
  }
}
