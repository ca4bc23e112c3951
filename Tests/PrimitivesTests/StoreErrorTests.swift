import Foundation
import Primitives
import Testing

@Suite struct StoreErrorTests {
  @Test func aFailedSystemCallIsTheUnderlyingError() {
    let error = StoreError(Errno(ENOSPC), trying: "write x")
    #expect((error.underlyingError as? POSIXError)?.code == .ENOSPC)
    #expect(error == StoreError(.diskFull, error.message, hint: error.hint, systemCode: ENOSPC))
    #expect(error != StoreError(.diskFull, error.message, hint: error.hint))
  }

  @Test func aRestatedErrorKeepsItsCauseAndRemedies() {
    let cause = StoreError(
      .busy, "Busy.", hint: "Wait.", remedies: [.waitLonger], key: "k", systemCode: EAGAIN)
    let error = StoreError(wrapping: cause, message: "Nothing was done.")
    #expect(error == StoreError(.busy, "Nothing was done.", hint: "Wait.", key: "k", systemCode: EAGAIN))
    #expect(error.remedies == [.waitLonger] && error.underlyingError as? StoreError == cause)
  }

  @Test func theUnderlyingErrorIsNeverPrinted() {
    struct Revealing: Error { let content = "asthma" }
    let error = StoreError(.systemFailure, "It failed.", hint: "Try again.", underlyingError: Revealing())
    #expect(error.underlyingError is Revealing)
    for text in ["\(error)", String(reflecting: error), error.localizedDescription] {
      #expect(text.contains("It failed.") && !text.contains("asthma"))
    }
  }
}
