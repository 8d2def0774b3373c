"""What guidance is drawn from."""

from insight_core.pipeline.record import GroupRecord
from insight_core.pipeline.stage import Built, Stage, columns_of
from insight_core.style.documents import PROFILES_FILE, Profile, Profiles
from insight_core.style.profile import build_profile


def build(group: GroupRecord) -> Built:
    profile = build_profile(group.chat.bot_id, group.chat.group_id, group.usable, group.settings.profile)
    return Built(
        Profiles(profiles=[profile]).model_dump_json().encode(),
        1,
        {
            "examples": profile.sample_count,
            "direct_pairs": len(profile.direct_pairs),
            "injectable_patterns": sum(pattern.injectable for pattern in profile.behavior_patterns),
            "injectable_habits": sum(habit.injectable for habit in profile.continuation_patterns),
        },
        {
            "Action": profile.action_counts,
            "Relation": profile.relation_counts,
            "Form": profile.form_counts,
            "Intensity": profile.intensity_counts,
        },
    )


STAGE = Stage(
    name="style_profiles",
    description="One row is how the group answers: concrete pairs, patterns and habits.",
    code_version="3",
    upstream=("labeled_examples", "operator_rulings"),
    columns=columns_of(Profile),
    lineage={
        "updated_at": ["labeled_examples.created_at"],
        "sample_count": ["labeled_examples.example_id", "operator_rulings.subject"],
        **{
            f"{each}_counts": ["labeled_examples.label"]
            for each in ("action", "relation", "form", "intensity")
        },
        **{
            each: ["labeled_examples.trigger_text", "labeled_examples.reply_text", "labeled_examples.label"]
            for each in ("direct_pairs", "direct_triggers", "behavior_patterns", "continuation_patterns")
        },
    },
    file=PROFILES_FILE,
    build=build,
)
