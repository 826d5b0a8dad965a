"""Groups, drafts and previews, which only key holders see."""

from datetime import date, datetime
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from app.api.schemas.listings import Page, ReportSummary
from app.api.schemas.parts import Boundary, Schema
from app.catalog import KnownIssue
from app.domain.action import ActionKind
from app.domain.findings import Verdict


class VersionCount(Schema):
    package: str
    version: str
    reports: int


class DayCount(Schema):
    day: date
    reports: int


class Handling(Schema):
    at: datetime
    new_reports: int
    new_action: bool = Field(description="Whether the group has come to suggest another action since")


class PossibleDuplicate(Schema):
    """Another group whose outcome changes at the same `commit`, or else between the same two releases."""

    group: str
    package: str
    commit: str | None
    good: str | None
    bad: str | None


class Group(Schema):
    id: str
    fingerprint: str = Field(description="That of the newest report, as is `headline`")
    headline: str | None
    package: str | None = Field(description="The one whose releases change the outcome, or else the commonest")
    verdict: Verdict | None = Field(description="The most telling among its reports': `reproduced` if any was")
    report_count: int
    first_seen_at: datetime
    last_seen_at: datetime
    verdicts: dict[Verdict, int]
    fingerprints: dict[str, int] = Field(description="Reports by fingerprint; several after a merge")
    versions: list[VersionCount] = Field(description="As reporters stated them, the commonest first")
    trend: list[DayCount] = Field(description="Each of the last 30 days (UTC), the oldest first")
    action: ActionKind | None = Field(description="The most telling among its reports'")
    handled: Handling | None = Field(description="Null unless a maintainer has marked it as handled")
    possible_duplicates: list[PossibleDuplicate]


class GroupPage(Page):
    items: list[Group]


class GroupDetail(Group):
    examples: list[ReportSummary] = Field(description="The newest reports")
    known_issues: list[str] = Field(description="What its newest reports match today")
    boundaries: list[Boundary] = Field(description="What the runs of all its reports found")
    draft: str | None


class Draft(Schema):
    id: str
    entry: KnownIssue
    group: str | None
    reports: list[str] = Field(description="The reports that it was made from")
    urls: list[str] = Field(description="The solved threads that it was made from")
    edited: bool
    created_at: datetime


class DraftPage(Page):
    items: list[Draft]


class Hit(Schema):
    report: ReportSummary
    matched_now: list[str] = Field(description="The known issues that the report matched when it was triaged")


class Preview(Page):
    items: list[Hit]
    examined: int = Field(description="How many reports this call looked at")


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", str_max_length=2000)


class Merge(_Request):
    into: str = Field(description="The group that takes in this one's reports")


class Split(_Request):
    reports: list[str] = Field([], description="Ids of reports to move to a new group")
    fingerprints: list[str] = Field([], description="Every report with one of these moves too")


class PreviewRequest(_Request):
    pattern: str | None = Field(None, description="RE2, searched in each report's message")
    entry: KnownIssue | None = None

    @model_validator(mode="after")
    def _has_one(self) -> Self:
        if (self.pattern is None) == (self.entry is None):
            raise ValueError("give either `pattern` or `entry`")
        return self
