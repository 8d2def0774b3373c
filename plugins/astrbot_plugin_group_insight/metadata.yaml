name: astrbot_plugin_group_insight
display_name: Group Insight
desc: 让机器人学会每个群的说话方式。需要同时运行 insight serve。
version: 0.2.0
author: Group Insight
astrbot_version: ">=4.24"
support_platforms: [aiocqhttp]
